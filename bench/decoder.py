"""Time the language model, the phrase table, the decoder and MERT. All text is tokenised.

python bench/decoder.py estimate TEXT --lmplz PATH/TO/lmplz
python bench/decoder.py table
python bench/decoder.py search|lines|mert TABLE MODEL SOURCE REFERENCE [--weights moses.ini] [--lines 500]
"""

import argparse
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from xlfast.backends import using
from xlfast.bench.timing import Timed, run
from xlfast.evaluation.bleu import bleu
from xlfast.smt.decoder import DEFAULT, NARROW, Decoder, Search
from xlfast.smt.language_model import LanguageModel, read_arpa
from xlfast.smt.mert import Pool
from xlfast.smt.moses import read_weights
from xlfast.smt.phrase_table import Phrases, PhraseTable, write_table

WIDE = Search(beam=200, fan_out=40, threshold=12)
ESTIMATE = """
import sys
from xlfast.smt.language_model import estimate
model = estimate(sys.argv[1], sys.argv[2])
for arpa in sys.argv[3:]:
    model.write_arpa(arpa)
"""


def show(label, timed):
    print(f"{label}: {timed.seconds[0]:.2f} s, {timed.peak_bytes / 1e6:.0f} MB more")
    return timed.result


def estimate(arguments, scratch):
    ours = (sys.executable, "-c", ESTIMATE, arguments.text, scratch / "model")
    commands = {"xlfast": ours, "xlfast, with ARPA": (*ours, scratch / "ours")}
    if arguments.lmplz:
        files = ("-T", scratch, "--text", arguments.text, "--arpa", scratch / "theirs")
        commands["lmplz"] = (arguments.lmplz, "-o", 5, "--prune", 0, 0, 1, "-S", "4G", *files)
    for label, command in commands.items():
        done = run(*command)
        print(f"{label}: {done.seconds:.1f} s, {done.core_seconds:.1f} core-seconds, {done.peak_bytes / 1e6:.0f} MB")
    model = show("open", Timed(lambda: LanguageModel(scratch / "model")))
    print(f"{sum(model.counts):,} n-grams in {model.path.stat().st_size / 1e6:.0f} MB")
    if arguments.lmplz:
        theirs = show("read lmplz's ARPA", Timed(lambda: read_arpa(scratch / "theirs", scratch / "read")))
        lines = arguments.text.read_text().split("\n", 10_000)[:-1]
        difference = abs(theirs.score(lines) - model.score(lines)).max()
        print(f"same counts: {theirs.counts == model.counts}; largest difference in a line's ln P: {difference:.1e}")


def table(arguments, scratch):
    random, phrases, entries = np.random.default_rng(0), 200_000, 20_000_000
    tokens = random.integers(50_000, size=(phrases, 3), dtype=np.int32)
    tokens[np.arange(3) > random.integers(3, size=(phrases, 1))] = -1
    side = Phrases([f"w{number}" for number in range(50_000)], tokens)
    sources = np.arange(phrases, dtype=np.int32).repeat(entries // phrases)
    targets, scores = random.integers(phrases, size=entries, dtype=np.int32), random.random((entries, 6), np.float32)
    show(
        f"write {entries:,} entries",
        Timed(lambda: write_table(scratch / "table", side, side, sources, targets, scores)),
    )
    opened = show("open", Timed(lambda: PhraseTable(scratch / "table")))
    print(f"{opened.path.stat().st_size / 1e6:.0f} MB")


def system(arguments):
    weights = read_weights(arguments.weights) if arguments.weights else None
    parts = show("open", Timed(lambda: (PhraseTable(arguments.table), LanguageModel(arguments.model), weights)))
    texts = (path.read_text().split("\n")[:-1][: arguments.lines] for path in (arguments.source, arguments.reference))
    return parts, *texts


def on_one_core(call, lines):
    """Return the result, and the source words for each second of CPU time."""
    started = time.process_time()
    with using(threads=1):
        result = call(lines)
    return result, sum(len(line.split()) for line in lines) / (time.process_time() - started)


def search(arguments, scratch):
    parts, sources, references = system(arguments)
    print(f"{len(parts[0]):,} entries\nsearch | words/s | with options cached | lines below wide | BLEU")
    best = None
    for label, settings in {"wide": WIDE, "default": DEFAULT, "narrow": NARROW}.items():
        decoder = Decoder(*parts, settings)
        found, first = on_one_core(lambda lines, decoder=decoder: decoder.nbest(lines, 1), sources)
        best = best or found
        cached = "-" if found is best else f"{on_one_core(decoder.translate, sources)[1]:,.0f}"
        errors = np.mean(found.totals < best.totals - 1e-5 * abs(best.totals))
        print(
            f"{label} | {first:,.0f} | {cached} | {errors:.1%} | {bleu(found.texts, references, tokenize='none'):.2f}"
        )


def lines(arguments, scratch):
    parts, sources, _ = system(arguments)
    for length in (1000, 10_000, 100_000):
        line = " ".join(islice(cycle(" ".join(sources).split()), length))
        show(f"{length:,} words", Timed(lambda line=line: Decoder(*parts).translate([line])))


def mert(arguments, scratch):
    (phrases, model, weights), sources, references = system(arguments)
    pool, size = Pool(references), 0
    for _ in range(arguments.rounds):
        decoder = Decoder(phrases, model, weights)
        nbest, rate = on_one_core(decoder.nbest, sources)
        size += pool.add(nbest)
        started = time.process_time()
        weights = pool.optimise(decoder.weights)
        print(
            f"100-best at {rate:,.0f} words/s; {size:,} candidates, pool BLEU {pool.bleu(decoder.weights):.2f} to "
            f"{pool.bleu(weights):.2f} in {time.process_time() - started:.1f} core-seconds"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    choices = parser.add_subparsers(required=True)
    commands = {case: choices.add_parser(case.__name__) for case in (estimate, table, search, lines, mert)}
    for case, command in commands.items():
        command.set_defaults(case=case)
    commands[estimate].add_argument("text", type=Path)
    commands[estimate].add_argument("--lmplz", type=Path)
    for case in (search, lines, mert):
        for name in ("table", "model", "source", "reference", "--weights"):
            commands[case].add_argument(name, type=Path)
        commands[case].add_argument("--lines", type=int, default=500)
    commands[mert].add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        arguments.case(arguments, Path(scratch))


if __name__ == "__main__":
    main()
