"""Time the default lexicon of a result folder, and compare its confidences with its accuracy on a test dictionary."""

import tempfile
import time
from pathlib import Path

import click
import numpy as np
from calibrate import calibration_error

from xlfast import build_lexicon, load, read_dictionary

BANDS = 5


@click.command(help=__doc__)
@click.argument("result", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("dictionary", type=click.Path(exists=True, dir_okay=False))
def main(result: Path, dictionary: str) -> None:
    source, target = load(result / "source.vec"), load(result / "target.vec")
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        lexicon = build_lexicon(source, target)
        lexicon.write_tsv(Path(folder) / "lexicon.tsv")
        lexicon.write_table(Path(folder) / "lookup.npz")
        click.echo(f"built and written in {time.perf_counter() - start:.1f} s")

    test = {(a, b) for a, b in read_dictionary(dictionary) if b in target}
    tested = {word for word, _ in test}
    entries = [entry for entry in lexicon.entries() if entry[0] in tested]
    right = np.array([entry[:2] in test for entry in entries])
    confidences = np.array([entry[2] for entry in entries])
    click.echo(f"P@1 {right.mean():.1%}, calibration error {calibration_error(confidences, right):.1%}")
    bands = np.minimum(confidences * BANDS, BANDS - 1).astype(int)
    for band in np.unique(bands):
        chosen = right[bands == band]
        click.echo(f"confidence from {band / BANDS:.1f}: {len(chosen)} words, {chosen.mean():.0%} right")


if __name__ == "__main__":
    main()
