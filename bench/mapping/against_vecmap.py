"""Run each deterministic preset of VecMap's map_embeddings.py and of our drop-in, and compare them."""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import first_words, pair_parser, print_header, print_row

import xlfast
from xlfast.bench.timing import XLFAST, run
from xlfast.normalisation import normalise

SAMPLE = 3000
NO_DROPOUT = "--stochastic_initial 1 --stochastic_interval 1"
CASES = {
    "supervised": "--supervised {train}",
    "aaai2018": "--aaai2018 {train}",
    "emnlp2016": "--emnlp2016 {train}",
    "unconstrained": "-d {train} -u --normalize unitdim center",
    "reduced": "-d {train} --whiten --src_reweight --src_dewhiten trg --dim_reduction 100 --precision fp64",
    "acl2017": "--acl2017",
    "acl2017_seed": "--acl2017_seed {train}",
    "semi_supervised": f"--semi_supervised {{train}} {NO_DROPOUT}",
    "identical": f"--identical {NO_DROPOUT} --direction backward",
    "unsupervised": f"--unsupervised {NO_DROPOUT}",
}


def sampled_cosines(paths: list[Path]) -> np.ndarray:
    tables = [xlfast.load(path).vectors for path in paths]
    x, z = (normalise(rows[:: max(1, len(rows) // SAMPLE)], ["unit"]) for rows in tables)
    return x @ z.T


def compare_lines(ours: str, theirs: str) -> str:
    """Leave out times and our own warnings; count the lines that differ, and by how much their figures do."""
    lines = [
        [re.sub(r"\(\d+\.\d+s\)", "", line) for line in output.splitlines() if not line.startswith("warning:")]
        for output in (ours, theirs)
    ]
    if len(lines[0]) != len(lines[1]):
        return f"{len(lines[0])} lines against {len(lines[1])}"
    unequal = [pair for pair in zip(*lines, strict=True) if pair[0] != pair[1]]
    if not unequal:
        return f"all {len(lines[0])} the same"
    gap = max(abs(float(a.split()[-1].rstrip("%")) - float(b.split()[-1].rstrip("%"))) for a, b in unequal)
    return f"{len(unequal)} of {len(lines[0])} differ, by {gap:.4f} points at most"


def main() -> None:
    parser = pair_parser(__doc__, peer="VecMap")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--words", type=int, default=0, help="use only this many words of each file")
    arguments = parser.parse_args()
    programs = (*XLFAST, "vecmap", "map_embeddings"), (sys.executable, arguments.peer / "map_embeddings.py")
    print_header("Case", "xlfast", "VecMap", "Ratio", "Largest cosine difference", "Printed lines")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = [
            first_words(getattr(arguments, side), arguments.words, folder / side) for side in ("source", "target")
        ]
        outputs = [folder / "source.out", folder / "target.out"]
        for case in arguments.cases:
            flags = [flag.format(train=arguments.train) for flag in CASES[case].split()]
            runs, cosines = [], []
            for program in programs:
                runs.append(run(*program, *inputs, *outputs, *flags, "-v", "--validation", arguments.test))
                cosines.append(sampled_cosines(outputs))
            ours, theirs = runs
            times = f"{ours.seconds:.2f} s", f"{theirs.seconds:.1f} s", f"{theirs.seconds / ours.seconds:.1f}x"
            print_row(
                case, *times, f"{np.abs(cosines[0] - cosines[1]).max():.1e}", compare_lines(ours.output, theirs.output)
            )


if __name__ == "__main__":
    main()
