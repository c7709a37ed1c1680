"""Print every method's accuracy and time on one pair, from files to files."""

import json
import tempfile
from pathlib import Path

from common import pair_parser, print_header, print_row

from xlfast.bench.timing import XLFAST, run

FAILED_VERDICT = 3
CASES = {
    "least-squares": "--method least-squares -d {train}",
    "procrustes": "--method procrustes -d {train}",
    "vecmap-supervised": "--method vecmap -d {train}",
    "rcsls": "--method rcsls -d {train}",
    "contrastive": "--method contrastive --set steps=50 -d {train}",
    "auto-supervised": "--method auto -d {train}",
    "vecmap-semi-supervised": "--method vecmap --set mode=semi-supervised --set keep=1 -d {train}",
    "vecmap-identical": "--method vecmap --set mode=identical --set keep=1",
    "vecmap-numerals": "--method vecmap --set mode=numerals --set keep=1",
    "vecmap-unsupervised": "--method vecmap",
    "wasserstein": "--method wasserstein",
    "muse": "--method muse",
    "auto": "--method auto",
}


def main() -> None:
    parser = pair_parser(__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--threads", type=int)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the results")
    arguments = parser.parse_args()
    print_header("Method", "Seed", "P@1", "P@5", "P@10", "Verdict", "Seconds", "Core-seconds")
    with tempfile.TemporaryDirectory() as temporary:
        for case in arguments.cases:
            for seed in arguments.seeds:
                out = (arguments.keep or Path(temporary)) / f"{case}-{seed}"
                flags = [flag.format(train=arguments.train) for flag in CASES[case].split()]
                flags += ["--seed", seed, "--lexicon", 0, "--out", out]
                flags += ["--threads", arguments.threads] if arguments.threads else []
                mapping = run(*XLFAST, "map", arguments.source, arguments.target, *flags, statuses=(0, FAILED_VERDICT))
                scoring = run(
                    *XLFAST,
                    "evaluate",
                    out / "source.vec",
                    out / "target.vec",
                    "--dictionary",
                    arguments.test,
                    "--json",
                )
                precisions = [f"{100 * json.loads(scoring.output)[key]:.2f}" for key in ("p1", "p5", "p10")]
                verdict = json.loads((out / "report.json").read_text())["verdict"]
                print_row(case, seed, *precisions, verdict, f"{mapping.seconds:.1f}", f"{mapping.core_seconds:.1f}")


if __name__ == "__main__":
    main()
