"""Classifier transfer: train on labelled text in one language, test in another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Floats, cross_product, matmul, polar, serial_blas
from xlfast.errors import InputError
from xlfast.evaluation.bags import Lines, name_of, read_parallel, sentence_vectors
from xlfast.evaluation.spaces import as_embeddings, check_same_space
from xlfast.evaluation.statistics import Scores, interval_text, wilson_interval
from xlfast.io import Embeddings, StrPath

MAX_CLASSES = 1000

_PENALTIES = np.logspace(-2, 2, 17)  # as multiples of the features' mean eigenvalue


@dataclass(frozen=True)
class TransferScores(Scores):
    accuracy: float
    interval: tuple[float, float]  # 95%
    control: float  # The accuracy without the alignment.
    control_kind: str  # "unmapped" or "randomly rotated"
    majority: float  # The accuracy of always giving the commonest training label.
    training_language: float  # Leave-one-out accuracy on the training text.
    test_sentences: int

    def __str__(self) -> str:
        return (
            f"accuracy {self.accuracy:.2%} on {self.test_sentences:,} sentences ({interval_text(self.interval)})\n"
            f"controls: {self.control:.2%} with {self.control_kind} vectors, "
            f"{self.majority:.2%} for the commonest label\n"
            f"in the training language: {self.training_language:.2%} (leave one out)"
        )


class _Classifier:
    """Ridge regression on one-hot labels, with the penalty that predicts left-out training sentences best."""

    def __init__(self, features: Floats, labels: NDArray[np.intp]) -> None:
        wanted = np.eye(labels.max() + 1)[labels]
        self._centre, self._prior = features.mean(axis=0), wanted.mean(axis=0)
        centred = features - self._centre
        with serial_blas():
            spread, axes = np.linalg.eigh(cross_product(centred, centred))
        turned = matmul(centred.astype(np.float64), axes)
        fitted = cross_product(turned, wanted)

        def left_out(inverse: Floats) -> Floats:
            leverage = np.einsum("ij,ij,j->i", turned, turned, inverse) + 1 / len(labels)
            errors = wanted - self._prior - matmul(turned, inverse[:, None] * fitted)
            predictions: Floats = wanted - errors / (1 - leverage[:, None])
            return predictions

        inverses = [1 / (spread + penalty * max(spread.mean(), 1e-12)) for penalty in _PENALTIES]
        best = min(inverses, key=lambda inverse: float(np.square(left_out(inverse) - wanted).sum()))
        self._weights = matmul(axes, best[:, None] * fitted)
        self.left_out_accuracy = float(np.mean(left_out(best).argmax(axis=1) == labels))

    def predict(self, features: Floats) -> NDArray[np.intp]:
        labels: NDArray[np.intp] = (matmul(features - self._centre, self._weights) + self._prior).argmax(axis=1)
        return labels


def _labelled(text: Lines, labels: Lines, encoding: str) -> tuple[list[str], list[str]]:
    rows = [row for row in zip(*read_parallel(text, labels, encoding), strict=True) if all(row)]
    if not rows:
        raise InputError(f"no line of {name_of(text)} has a label")
    return [sentence for sentence, _ in rows], [label for _, label in rows]


def _widened(features: Floats, width: int) -> Floats:
    return np.pad(features, [(0, 0), (0, width - features.shape[1])])


def classifier_transfer(
    train_vectors: Embeddings | StrPath,
    test_vectors: Embeddings | StrPath,
    train: tuple[Lines, Lines],
    test: tuple[Lines, Lines],
    *,
    unmapped: tuple[Embeddings | StrPath, Embeddings | StrPath] | None = None,
    encoding: str = "utf-8",
) -> TransferScores:
    """Train a linear classifier on sentence vectors of one language, and test it on another through an alignment.

    `train` and `test` are each (sentences, labels), as files or lists. The control repeats this with the `unmapped`
    training and test tables or, without them, with the test language turned by a random rotation.
    """
    (train_text, train_names), (test_text, test_names) = _labelled(*train, encoding), _labelled(*test, encoding)
    number_of = {name: number for number, name in enumerate(sorted(set(train_names)))}
    if not 2 <= len(number_of) <= MAX_CLASSES:
        raise InputError(f"{name_of(train[1])} has {len(number_of):,} distinct labels; 2 to {MAX_CLASSES:,} are needed")
    train_labels = np.array([number_of[name] for name in train_names])
    test_labels = np.array([number_of.get(name, -1) for name in test_names])
    if test_labels.max() < 0:
        raise InputError(
            f"no label of {name_of(test[1])}, such as {test_names[0][:40]!r}, is among the training labels"
        )

    tables = [as_embeddings(table, None, encoding) for table in (train_vectors, test_vectors)]
    check_same_space(*tables)
    classifier = _Classifier(sentence_vectors(train_text, tables[0]), train_labels)
    features = sentence_vectors(test_text, tables[1])
    right = int(np.sum(classifier.predict(features) == test_labels))

    if unmapped:
        first, second = (as_embeddings(table, None, encoding) for table in unmapped)
        width = max(first.width, second.width)
        control = _Classifier(_widened(sentence_vectors(train_text, first), width), train_labels)
        guesses = control.predict(_widened(sentence_vectors(test_text, second), width))
    else:
        rotation = polar(np.random.default_rng(0).standard_normal((tables[1].width,) * 2))
        guesses = classifier.predict(matmul(features, rotation))
    return TransferScores(
        accuracy=right / len(test_labels),
        interval=wilson_interval(right, len(test_labels)),
        control=float(np.mean(guesses == test_labels)),
        control_kind="unmapped" if unmapped else "randomly rotated",
        majority=float(np.mean(test_labels == np.bincount(train_labels).argmax())),
        training_language=classifier.left_out_accuracy,
        test_sentences=len(test_labels),
    )
