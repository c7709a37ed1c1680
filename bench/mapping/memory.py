"""Show that the peak memory of `xlfast map` follows the training cutoff, and not the size of the source file."""

import argparse
import sys
import tempfile
from pathlib import Path

from common import print_header, print_row

from xlfast.bench.timing import XLFAST, run

# In a process of its own, since a child inherits its parent's peak.
GENERATE = """
import sys
from xlfast.io import Embeddings, save, writer
from xlfast.synthetic import make_pair
folder, cutoff, words, width = sys.argv[1], *map(int, sys.argv[2:])
pair = make_pair(cutoff, width)
save(pair.target, f"{folder}/target.vec")
with writer(f"{folder}/source.vec", count=words) as rows:
    for start in range(0, words, cutoff):
        block = pair.source.head(words - start)
        rows.write(Embeddings([f"{word}{start or ''}" for word in block.words], block.vectors))
with open(f"{folder}/seed.txt", "w") as file:
    file.writelines(f"{left} {right}\\n" for left, right in pair.dictionary(0, 5000))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, nargs="+", default=[200_000, 430_000, 2_500_000])
    parser.add_argument("--cutoff", type=int, default=200_000, help="also the size of the target")
    parser.add_argument("--width", type=int, default=300)
    arguments = parser.parse_args()
    print_header("Source words", "File", "Peak memory", "Seconds")
    for words in arguments.words:
        with tempfile.TemporaryDirectory() as name:
            run(sys.executable, "-c", GENERATE, name, arguments.cutoff, words, arguments.width)
            flags = "-d", "seed.txt", "--method", "vecmap", "--cutoff", arguments.cutoff, "--lexicon", 0, "--out", "out"
            mapping = run(
                *XLFAST, "map", *(Path(name) / f"{side}.vec" for side in ("source", "target")), *flags, cwd=Path(name)
            )
            size = (Path(name) / "source.vec").stat().st_size
            print_row(
                f"{words:,}", f"{size / 1e9:.2f} GB", f"{mapping.peak_bytes / 1e9:.2f} GB", f"{mapping.seconds:.1f}"
            )


if __name__ == "__main__":
    main()
