"""Run VecMap's and MUSE's evaluators beside our drop-ins, and compare their printed lines and speed."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from against_muse import LOGGED
from common import print_header, print_row

import xlfast
from xlfast.bench.peers import MUSE_LAUNCHER
from xlfast.bench.timing import XLFAST, Run, run


def vecmap_cases(flags: argparse.Namespace, folder: Path) -> dict[str, list]:
    translation = ["eval_translation", flags.source, flags.target, "-d", flags.test, "--retrieval"]
    rated = folder / "rated.txt"  # VecMap takes no comment lines.
    rated.write_text("".join(line for line in flags.rated.read_text().splitlines(keepends=True) if line[0] != "#"))
    return {
        "nn": [*translation, "nn"],
        "csls": [*translation, "csls"],
        "invsoftmax": [*translation, "invsoftmax"],
        "invsoftmax-30": [*translation, "invsoftmax", "--inv_temperature", 30],
        "invnn": [*translation, "invnn"],
        "similarity": ["eval_similarity", flags.target, "-l", "-i", rated],
        "analogy": ["eval_analogy", flags.target, "-l", "-v", "-i", flags.questions],
        "normalize": ["normalize_embeddings", "unit", "center", "-i", flags.source, "-o"],
    }


def report(name: str, ours: Run, theirs: Run, agreement: str) -> None:
    print_row(name, f"{ours.seconds:.2f}", f"{theirs.seconds:.1f}", f"{theirs.seconds / ours.seconds:.1f}x", agreement)


def same(ours: list[str], theirs: list[str]) -> str:
    different = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
    return f"differs: {different}" if different else f"{len(ours)} of {len(theirs)} lines equal"


def compare_vecmap(name: str, case: list, flags: argparse.Namespace, folder: Path) -> None:
    script, *arguments = case
    outputs = [[folder / side] if name == "normalize" else [] for side in ("ours", "theirs")]
    ours = run(*XLFAST, "vecmap", script, *arguments, *outputs[0])
    theirs = run(sys.executable, "-W", "ignore", flags.vecmap / f"{script}.py", *arguments, *outputs[1])
    if name == "normalize":
        difference = xlfast.load(folder / "ours").vectors - xlfast.load(folder / "theirs").vectors
        report(name, ours, theirs, f"values within {np.abs(difference).max():.0e}")
    else:
        report(name, ours, theirs, same(ours.output.splitlines(), theirs.output.splitlines()))
    if name == "csls":
        native = run(*XLFAST, "evaluate", flags.source, flags.target, "-d", flags.test)
        report("xlfast evaluate", native, theirs, native.output.split(" (")[0])


def compare_muse(flags: argparse.Namespace, folder: Path) -> None:
    arguments = ["--src_lang", "src", "--tgt_lang", "tgt", "--src_emb", flags.source, "--tgt_emb", flags.target]
    arguments += ["--dico_eval", flags.test, "--cuda", "false", "--exp_path", folder]
    ours = run(*XLFAST, "muse", "evaluate", *arguments)
    theirs = run(sys.executable, "-W", "ignore", "-c", MUSE_LAUNCHER, flags.muse / "evaluate.py", *arguments)
    lines = [[line for line in LOGGED.findall(each.output) if "words" in line] for each in (ours, theirs)]
    report("muse", ours, theirs, same(*lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    described = {"vecmap": "its folder", "muse": "its folder", "source": "aligned vectors", "target": "aligned vectors"}
    described |= {"test": "a dictionary", "rated": "target word pairs", "questions": "target analogies"}
    for name, description in described.items():
        parser.add_argument(name, type=Path, help=description)
    parser.add_argument("--only", nargs="+", metavar="CASE")
    flags = parser.parse_args()
    print_header("case", "xlfast (s)", "peer (s)", "speed-up", "result")
    with tempfile.TemporaryDirectory() as folder:
        for name, case in vecmap_cases(flags, Path(folder)).items():
            if not flags.only or name in flags.only:
                compare_vecmap(name, case, flags, Path(folder))
        if not flags.only or "muse" in flags.only:
            compare_muse(flags, Path(folder))


if __name__ == "__main__":
    main()
