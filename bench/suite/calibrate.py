"""Fit the confidence of hybrid retrieval on the development pairs, and check the weights now in use.

Each pair is aligned well, poorly and hardly at all, from ever fewer training pairs. Prints the weights for
CONFIDENCE_WEIGHTS in xlfast/hybrid/ranker.py.
"""

import warnings
from pathlib import Path

import click
import numpy as np
from pairs import DEVELOPMENT, HELD_OUT, PAIRS, Pair

import xlfast
from xlfast.hybrid import fit_rankers
from xlfast.hybrid.ranker import CONFIDENCE_WEIGHTS, confidence
from xlfast.io import read_dictionary

# Training pairs for each dimension, and how much the case counts in the fit; None is the whole of train.txt.
# Failed maps count as much as good ones, since false confidence does the most harm there.
QUALITIES = {"good": (None, 3.0), "poor": (1.3, 1.0), "failed": (0.1, 3.0)}
BINS = 10


def outcomes(folder: Path, pair: Pair, pairs_per_dimension: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the confidence signs of each test word's best translation, and whether it is right."""
    source, target = xlfast.load(folder / "source.vec"), xlfast.load(folder / "target.vec")
    train, method = read_dictionary(folder / "train.txt").pairs, "vecmap"
    if pairs_per_dimension is not None:
        chosen = np.random.default_rng(0).permutation(len(train))[: int(pairs_per_dimension * source.width)]
        train, method = [train[row] for row in chosen], "procrustes"
    alignment = xlfast.align(source, target, method=method, dictionary=train)
    # Between English tables, words that say nothing stand for languages with no cognates.
    words = target.words if pair.spelling else [f"{number:x}" for number in hidden_names(len(target))]
    ranker, _ = fit_rankers(alignment.source, xlfast.Embeddings(words, alignment.target.vectors))
    test = read_dictionary(folder / "test.txt").match(source, target).pairs
    rows = np.unique(test[:, 0])
    best, _, signs = ranker.rank(rows, 1)
    return signs, np.isin(rows * len(target) + best[:, 0], test[:, 0] * len(target) + test[:, 1])


def hidden_names(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(1 << 24, 1 << 28, count)


def logistic_regression(signs: np.ndarray, right: np.ndarray, importance: np.ndarray) -> np.ndarray:
    weights = np.zeros(signs.shape[1])
    for _ in range(20):
        predicted = confidence(signs, weights)
        curvature = (signs.T * importance * predicted * (1 - predicted)) @ signs
        weights += np.linalg.solve(curvature, signs.T @ (importance * (right - predicted)))
    return weights


def calibration_error(predicted: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence."""
    return float(np.abs(np.bincount((predicted * BINS).astype(int), predicted - right)).sum() / len(right))


@click.command(help=__doc__)
@click.argument("suite", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--held-out", is_flag=True, help="Check the held-out pairs too.")
def main(suite: Path, held_out: bool) -> None:
    warnings.simplefilter("ignore", xlfast.XlfastWarning)  # Too few training pairs, on purpose.
    cases = []
    click.echo("| pair | part | map | P@1 | mean confidence | calibration error |\n" + "| --- " * 6 + "|")
    for pair in (pair for pair in PAIRS if pair.part == DEVELOPMENT or (held_out and pair.part == HELD_OUT)):
        for quality, (pairs_per_dimension, importance) in QUALITIES.items():
            signs, right = outcomes(suite / pair.name, pair, pairs_per_dimension)
            predicted = confidence(signs, CONFIDENCE_WEIGHTS)
            figures = [right.mean(), predicted.mean(), calibration_error(predicted, right)]
            click.echo(f"| {pair.name} | {pair.part} | {quality} | {' | '.join(f'{100 * f:.1f}' for f in figures)} |")
            if pair.part == DEVELOPMENT:
                cases.append((signs, right, np.full(len(right), importance / len(right))))
    weights = logistic_regression(*map(np.concatenate, zip(*cases, strict=True)))
    click.echo(f"\nfitted weights: {weights.round(2).tolist()}")


if __name__ == "__main__":
    main()
