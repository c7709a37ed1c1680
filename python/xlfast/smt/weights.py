"""The weights of the log-linear model."""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast._decoder import REORDERING_SCORES
from xlfast.errors import InputError
from xlfast.smt.phrase_table import PhraseTable

MAX_WEIGHT = 1e12  # Scores are summed in float32.


@dataclass(frozen=True)
class Weights:
    """One weight for each feature, with Moses's meanings and defaults. Feature vectors follow the fields' order."""

    translation: tuple[float, ...]
    language_model: float = 0.5
    word_penalty: float = -1.0
    phrase_penalty: float = 0.2
    distortion: float = 0.3
    reordering: tuple[float, ...] = ()
    unknown: float = 1.0

    def __post_init__(self) -> None:
        if len(self.reordering) not in (0, REORDERING_SCORES):
            raise InputError(f"expected {REORDERING_SCORES} reordering weights or none, not {len(self.reordering)}")
        if not (abs(self.vector()) <= MAX_WEIGHT).all():
            raise InputError(f"each weight must be a number between -{MAX_WEIGHT:g} and {MAX_WEIGHT:g}")

    @classmethod
    def default(cls, table: PhraseTable) -> "Weights":
        return cls((0.2,) * table.columns, reordering=(0.3,) * REORDERING_SCORES if table.has_reordering else ())

    def vector(self) -> NDArray[np.float64]:
        return np.hstack(astuple(self), dtype=np.float64)

    def with_vector(self, vector: ArrayLike) -> "Weights":
        """Return weights of the same shape with these values."""
        values = np.asarray(vector, np.float64)
        if values.shape != self.vector().shape:
            raise InputError(f"expected {len(self.vector())} weights, not an array of shape {values.shape}")
        translation = tuple(values[: len(self.translation)].tolist())
        model, words, phrases, distortion, *reordering, unknown = values[len(self.translation) :].tolist()
        return Weights(translation, model, words, phrases, distortion, tuple(reordering), unknown)
