"""The model's shape and its training schedule."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

from xlfast.errors import InputError

INITS = ("pretrained", "random")
SCHEDULES = ("linear", "noam")
DEFAULT_WIDTH = 128
MAX_WIDTH = 4096
MAX_TOKENS = 1000
_HEAD_WIDTH = 32
_SHARES = ("swap", "dropout", "attention_dropout", "label_smoothing")
_MAY_BE_ZERO = (*_SHARES, "joint", "seed", "weight_decay", "damping", "merges")


def check_width(vector_width: int | None, width: int | None) -> None:
    if vector_width is not None and width not in (None, vector_width):
        raise InputError(f"the vectors have {vector_width} values, but the model is {width} wide; they must agree")


@dataclass(frozen=True)
class Settings:
    """The defaults are the small preset. `None` leaves a size to follow the vectors, or the width."""

    init: str = "pretrained"  # With no vectors, the start is random either way.
    freeze: bool = False
    joint: float = 0.0  # Weight of the term that keeps the two tables aligned.
    swap: float = 0.0  # Share of the word pairs in the training text that give way to a similar pair.
    seed: int = 0

    width: int | None = None
    layers: int = 2
    heads: int | None = None
    feed_forward: int | None = None
    tie_output: bool = True  # The decoder's table is also the output layer.
    copy_start: bool = True  # Attention starts by passing source vectors on unchanged.
    dropout: float = 0.1
    attention_dropout: float = 0.0
    label_smoothing: float = 0.1

    merges: int = 4000  # Of the BPE that is learned if neither vectors nor codes are given.
    min_count: int = 2
    vocabulary: int = 50_000
    shared_vocabulary: bool = False
    max_tokens: int = 100

    steps: int = 6000
    batch_tokens: int = 1024
    accumulate: int = 1
    rate: float = 0.003  # The highest learning rate, reached after the warm-up.
    warmup: int = 300
    schedule: str = "linear"
    beta2: float = 0.98
    weight_decay: float = 0.0
    damping: float = 1e-3  # Adam's epsilon for pre-trained tables: a rare token's row moves less than a common one's.
    validate_every: int = 500
    keep_best: bool = True

    def __post_init__(self) -> None:
        for field in fields(self):
            self._check(field.name, getattr(self, field.name), field.default)
        for name, choices in (("init", INITS), ("schedule", SCHEDULES)):
            if getattr(self, name) not in choices:
                raise InputError(f"unknown {name} {getattr(self, name)!r}; choose from {', '.join(choices)}")
        if self.max_tokens > MAX_TOKENS:
            raise InputError(f"max_tokens may be at most {MAX_TOKENS}, not {self.max_tokens}")
        if self.freeze and self.joint:
            raise InputError("the joint objective moves the tables, so they cannot also be frozen")

    @staticmethod
    def _check(name: str, value: Any, default: Any) -> None:
        if value is None and default is None:
            return
        kind = int if default is None else type(default)
        if type(value) not in ((int, float) if kind is float else (kind,)):
            raise InputError(f"{name} must be of type {kind.__name__}, not {value!r}")
        if kind in (int, float):
            top = 1 if name in (*_SHARES, "beta2") else 2**63
            if not (0 < value < top or (value == 0 and name in _MAY_BE_ZERO)):
                least = "at least 0" if name in _MAY_BE_ZERO else "above 0"
                raise InputError(f"{name} must be {least}{' and under 1' if top == 1 else ''}, not {value}")

    def sized(self, vector_width: int | None) -> "Settings":
        """Return these settings with every size filled in, for vectors of this width or for none."""
        width = self.width or vector_width or DEFAULT_WIDTH
        check_width(vector_width, width)
        if width % 2 or width > MAX_WIDTH:
            raise InputError(f"the model's width must be even and at most {MAX_WIDTH}, not {width}")
        divisors = (count for count in range(2, width + 1) if width % count == 0)
        heads = self.heads or min(divisors, key=lambda count: abs(count - width / _HEAD_WIDTH))
        if width % heads or heads == 1:  # CTranslate2's beam search fails on a single head.
            raise InputError(f"heads must be at least 2 and divide the width of {width}, not {heads}")
        return replace(self, width=width, heads=heads, feed_forward=self.feed_forward or 2 * width)

    def learning_rate(self, step: int) -> float:
        """Return the rate of update `step`, counted from 1."""
        if self.schedule == "noam":
            return self.rate * min(step / self.warmup, math.sqrt(self.warmup / step))
        warmup = min(self.warmup, self.steps / 4)
        return self.rate * min(step / warmup, (self.steps + 1 - step) / (self.steps + 1 - warmup))


PRESETS = {
    "default": Settings(),
    "thesis": Settings(
        width=512,
        layers=6,
        heads=8,
        feed_forward=1024,
        tie_output=False,
        copy_start=False,
        attention_dropout=0.1,
        merges=48_000,
        min_count=1,
        vocabulary=100_000,
        shared_vocabulary=True,
        max_tokens=60,
        steps=20_000,
        batch_tokens=4096,
        accumulate=4,
        rate=2 / math.sqrt(512 * 8000),
        warmup=8000,
        schedule="noam",
        beta2=0.998,
        damping=0.0,
        validate_every=1000,
        keep_best=False,
    ),
}


def preset(name: str = "default", /, **changes: Any) -> Settings:
    """Return the settings of a preset, with `changes`."""
    if name not in PRESETS:
        raise InputError(f"unknown preset {name!r}; choose from {', '.join(PRESETS)}")
    known = [field.name for field in fields(Settings)]
    if unknown := sorted(set(changes).difference(known)):
        raise InputError(f"unknown setting {unknown[0]!r}; choose from {', '.join(known)}")
    return replace(PRESETS[name], **changes)
