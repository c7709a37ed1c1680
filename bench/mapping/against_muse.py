"""Run MUSE's training scripts and our drop-ins on the CPU, and compare their results, messages and speed."""

import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import first_words, pair_parser, print_header, print_row

import xlfast
from xlfast.bench.peers import MUSE_LAUNCHER
from xlfast.bench.timing import XLFAST, Run, run

LOGGED = re.compile(r"^INFO - .*? - .*? - (.*)$", re.MULTILINE)
# Both print their speed every 125 rounds of 32 words.
TIMED_ROUNDS = 125


def run_both(script: str, peer: Path, folder: Path, flags: list, own_flags: tuple = ()) -> tuple[Run, Run]:
    flags = [*flags, "--cuda", "false", "--exp_path", folder, "--exp_name", script, "--exp_id"]
    ours = run(*XLFAST, "muse", script, *flags, "xlfast", *own_flags)
    return ours, run(sys.executable, "-W", "ignore", "-c", MUSE_LAUNCHER, peer / f"{script}.py", *flags, "muse")


def compare_wording(ours: Run, theirs: Run) -> None:
    """Print the messages that only one program has, with figures and paths left out."""
    found = [{re.sub(r"/\S+|-?[\d.]+", "_", line) for line in LOGGED.findall(each.output)} for each in (ours, theirs)]
    print(f"\nKinds of message in both: {len(found[0] & found[1])}")
    print("Only ours:", sorted(found[0] - found[1]), "\nOnly MUSE's:", sorted(found[1] - found[0]))


def supervised(peer: Path, folder: Path, flags: list) -> None:
    ours, theirs = run_both("supervised", peer, folder, flags, ("--select_on_test", "true"))
    results = [json.loads(re.findall("__log__:(.*)", each.output)[-1]) for each in (ours, theirs)]
    print_header("", "xlfast", "MUSE")
    for key, value in results[1].items():
        print_row(key, f"{results[0][key]:.5g}", f"{value:.5g}")
    print_row("seconds", f"{ours.seconds:.2f}", f"{theirs.seconds:.1f} ({theirs.seconds / ours.seconds:.1f}x)")
    exported = [xlfast.load(folder / "supervised" / name / "vectors-src.txt").vectors for name in ("xlfast", "muse")]
    print(f"\nLargest difference in the exported source vectors: {np.abs(exported[0] - exported[1]).max():.1e}")
    compare_wording(ours, theirs)


def adversarial(peer: Path, folder: Path, flags: list) -> None:
    brief = ["--n_epochs", 1, "--epoch_size", 32 * (TIMED_ROUNDS + 1), "--dis_most_frequent", 0, "--export", ""]
    runs = run_both("unsupervised", peer, folder, flags + brief)
    ours, theirs = (64_000 / int(re.findall(r"(\d+) samples/s", each.output)[-1]) for each in runs)
    print(f"1,000 rounds, scaled from {TIMED_ROUNDS}: xlfast {ours:.1f} s, MUSE {theirs:.1f} s ({theirs / ours:.2f}x)")
    compare_wording(*runs)


def main() -> None:
    parser = pair_parser(__doc__, peer="MUSE")
    parser.add_argument("case", choices=["supervised", "adversarial"])
    parser.add_argument("--words", type=int, default=0, help="use only this many words of each file")
    parser.add_argument("--refinements", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = ["--dico_eval", arguments.test, "--n_refinement", arguments.refinements]
        for code, path in (("src", arguments.source), ("tgt", arguments.target)):
            flags += [f"--{code}_lang", code, f"--{code}_emb", first_words(path, arguments.words, folder / code)]
        flags += ["--emb_dim", xlfast.load(arguments.source, limit=1).width]
        if arguments.case == "supervised":
            supervised(arguments.peer, folder, [*flags, "--dico_train", arguments.train])
        else:
            adversarial(arguments.peer, folder, flags)


if __name__ == "__main__":
    main()
