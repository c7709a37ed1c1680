"""Time the text commands beside their peers, as whole programs, and check their output in the same run.

python bench/text.py $DATA/europarl bpe --fastbpe PATH/TO/fast
python bench/text.py $DATA/europarl prepare embed pipeline
"""

import argparse
import filecmp
import json
import os
import statistics
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from xlfast.bench.timing import XLFAST, run

LANGUAGES = ("fr", "en")
MERGES = 32_000

PEER = (sys.executable, "-m", "xlfast.bench.survey.peer_programs")
FASTTEXT = """
import sys, fasttext, numpy
source, out, threads = sys.argv[1:]
model = fasttext.train_unsupervised(source, dim=100, thread=int(threads), verbose=0)
numpy.save(out, [model[word] for word in model.words])
"""


def xlfast(*arguments, repeats=1):
    return statistics.median(run(*XLFAST, *arguments).seconds for _ in range(repeats))


def xlfast_json(*arguments):
    return json.loads(run(*XLFAST, *arguments, "--json").output.splitlines()[-1])


def head(source, lines, out):
    with source.open("rb") as file, Path(out).open("wb") as copy:
        copy.writelines(islice(file, lines))
    return Path(out)


def line_count(path):
    with path.open("rb") as file:
        return sum(1 for _ in file)


def english_tokens(options, lines):
    xlfast("prepare", head(options.data / "mono.en", lines, "part.en"), "--case", "lower", "--out", "tokens")
    return Path("tokens")


def report(work, ours, peer, theirs, check):
    print(f"{work}: {ours:.2f} s; {peer} {theirs:.2f} s; {theirs / ours:.2f}x; {check}", flush=True)


def bpe(options):
    if options.fastbpe is None:
        sys.exit("bpe needs --fastbpe")
    texts = [options.data / f"mono.{lang}" for lang in LANGUAGES]
    ours = xlfast("bpe", "learn", *texts, "--merges", MERGES, "--out", "ours.codes", repeats=3)
    theirs = run("sh", "-c", '"$@" > theirs.codes', "sh", options.fastbpe, "learnbpe", MERGES, *texts).seconds
    codes = [Path(f"{name}.codes").read_bytes().splitlines() for name in ("ours", "theirs")]
    differing = [(rank, a, b) for rank, (a, b) in enumerate(zip(*codes, strict=True)) if a != b]
    check = "same codes"
    if differing:
        rank, a, b = differing[0]
        check = f"first {rank} codes equal, then {'a tie' if a.split()[-1] == b.split()[-1] else 'A DIFFERENCE'}"
    report("bpe learn", ours, "fastBPE", theirs, f"{check}; {len(set(codes[0]) & set(codes[1]))} lines shared")
    for text in texts:
        ours = xlfast("bpe", "apply", text, "--codes", "theirs.codes", "--out", "ours.bpe", repeats=3)
        theirs, *_ = run(options.fastbpe, "applybpe", "theirs.bpe", text, "theirs.codes")
        same = filecmp.cmp("ours.bpe", "theirs.bpe", shallow=False)
        report(f"bpe apply {text.name}", ours, "fastBPE", theirs, f"identical: {same}")


def prepare(options):
    for lang in LANGUAGES:
        text = options.data / f"mono.{lang}"
        part = head(text, options.lines, "part")
        theirs, *_ = run(*PEER, "tokenise", part, "theirs.tok", lang)
        start_up, *_ = run(*PEER, "tokenise", os.devnull, os.devnull, lang)
        ours = xlfast("prepare", part, "--lang", lang, "--out", "ours.tok")
        same = filecmp.cmp("ours.tok", "theirs.tok", shallow=False)
        report(f"prepare {options.lines} lines of {text.name}", ours, "sacremoses", theirs, f"identical: {same}")
        scaled = start_up + (theirs - start_up) * line_count(text) / line_count(part)
        ours = xlfast("prepare", text, "--out", "ours.tok")
        same = filecmp.cmp(head(Path("ours.tok"), options.lines, "start.tok"), "theirs.tok", shallow=False)
        report(f"prepare {text.name}", ours, "sacremoses, scaled", scaled, f"start identical: {same}")


def embed(options):
    text = english_tokens(options, options.lines)
    threads = len(os.sched_getaffinity(0))
    for peer, program, settings in [
        ("gensim", (*PEER, "word2vec", text, "theirs", 5), ["--epochs", 5]),
        ("fastText", (sys.executable, "-c", FASTTEXT, text, "theirs", threads), ["--preset", "thesis", "--dim", 100]),
    ]:
        ours = xlfast("embed", text, *settings, "--out", "ours.vec")
        theirs, *_ = run(*program)
        report(f"embed {options.lines} lines", ours, peer, theirs, f"{line_count(Path('ours.vec')) - 1} words")


def pipeline(options):
    out, dictionaries = options.out or Path("aligned"), options.data.parent / "dictionaries"
    started = time.perf_counter()
    result = xlfast_json("pipeline", *(options.data / f"mono.{lang}" for lang in LANGUAGES), "--out", out)
    print(f"pipeline: {time.perf_counter() - started:.1f} s for {result['ran']}; {result['report']['verdict']}")
    vectors = [out / "stages" / f"{side}.vec" for side in ("source", "target")]
    folders = {"no dictionary": out}
    for method in ("procrustes", "auto"):
        xlfast("map", *vectors, "--method", method, "-d", dictionaries / "fr-en.train.txt", "--out", method)
        folders[f"supervised {method}"] = Path(method)
    for name, folder in folders.items():
        tables = (folder / "source.vec", folder / "target.vec")
        scores = xlfast_json("evaluate", *tables, "-d", dictionaries / "fr-en.test.txt")
        print(f"{name}: P@1 {scores['p1']:.2%} on {scores['covered_words']} words", flush=True)


def absolute(path):
    return Path(path).absolute()


def main():
    cases = {case.__name__: case for case in (bpe, prepare, embed, pipeline)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=absolute, help="the folder of mono.fr and mono.en")
    parser.add_argument("cases", nargs="+", choices=cases)
    parser.add_argument("--fastbpe", type=absolute, help="fastBPE's program, `fast`")
    parser.add_argument("--lines", type=int, default=30_000, help="lines given to the slow peers")
    parser.add_argument("--out", type=absolute, help="keep the pipeline's folder here, and reuse its stages")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in options.cases:
            cases[name](options)


if __name__ == "__main__":
    main()
