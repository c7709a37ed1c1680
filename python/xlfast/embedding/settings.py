"""How vectors are trained: the settings, their presets and their checks."""

import math
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

from xlfast.errors import InputError

MODELS = ("cbow", "skipgram", "svd")
ENGINES = ("auto", "fasttext", "gensim")

_MAX_DIM = 10_000
_MAX_WINDOW = 1_000
# Few passes over a small corpus leave its vectors untrained, so by default it is read until this many tokens are seen.
_TOKENS_SEEN = 50_000_000
_FEWEST_EPOCHS, _MOST_EPOCHS = 5, 30


@dataclass(frozen=True)
class Training:
    model: str = "cbow"
    dim: int = 300
    window: int = 5
    min_count: int = 5
    epochs: int | None = None  # None chooses by the size of the corpus.
    negatives: int = 10
    sample: float = 1e-4  # Words more frequent than this are subsampled; 0 keeps all.
    rate: float | None = None  # None is word2vec's rate for the model.
    char_ngrams: tuple[int, int] | None = None  # The shortest and the longest.
    buckets: int = 2_000_000  # Rows that the character n-grams are hashed into.
    engine: str = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in {"model": MODELS, "engine": ENGINES}.items():
            if getattr(self, name) not in choices:
                raise InputError(f"unknown {name} {getattr(self, name)!r}; choose from {', '.join(choices)}")
        ceilings = {"dim": _MAX_DIM, "window": _MAX_WINDOW, "negatives": _MAX_WINDOW}
        for name in ("dim", "window", "min_count", "epochs", "negatives", "buckets"):
            value, ceiling = getattr(self, name), ceilings.get(name, 2**31 - 1)
            if value is not None and not 1 <= value <= ceiling:
                raise InputError(f"{name} must be between 1 and {ceiling:,}, not {value}")
        if not 0 <= self.sample < 1 or not 0 < self.first_rate <= 1:
            raise InputError(f"sample and rate must be between 0 and 1, not {self.sample} and {self.first_rate}")
        if self.char_ngrams and not 1 <= self.char_ngrams[0] <= self.char_ngrams[1]:
            raise InputError(f"character n-grams need a shortest and a longest length, not {self.char_ngrams}")
        if self.char_ngrams and (self.model == "svd" or self.engine == "gensim"):
            raise InputError("character n-grams need the model cbow or skipgram, and the engine fasttext")

    @property
    def first_rate(self) -> float:
        if self.rate is not None:
            return self.rate
        return 0.05 if self.model == "cbow" else 0.025

    def seeded_for(self, words: Iterable[str]) -> "Training":
        """Return these settings with a seed that also depends on the vocabulary.

        Under one seed, two languages start from the same random rows. Whatever training leaves of those pairs words
        by their rank, and passes for an alignment.
        """
        return replace(self, seed=self.seed ^ zlib.crc32("\n".join(words).encode()))

    def epochs_for(self, tokens: int) -> int:
        return self.epochs or min(max(math.ceil(_TOKENS_SEEN / tokens), _FEWEST_EPOCHS), _MOST_EPOCHS)


PRESETS = {
    "default": Training(),
    "thesis": Training(model="skipgram", dim=512, epochs=5, negatives=5, rate=0.05, char_ngrams=(3, 6)),
    "phrase2vec": Training(model="skipgram", epochs=5, sample=0),
}


def training(preset: str = "default", **changes: Any) -> Training:
    """Return a preset with some of its fields changed."""
    if preset not in PRESETS:
        raise InputError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    names = [field.name for field in fields(Training)]
    if unknown := sorted(set(changes).difference(names)):
        raise InputError(f"unknown training setting {unknown[0]!r}; choose from {', '.join(names)}")
    return replace(PRESETS[preset], **changes)
