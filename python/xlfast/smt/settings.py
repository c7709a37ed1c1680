"""The sizes of a training run, and their presets."""

from dataclasses import asdict, dataclass

from xlfast.errors import InputError
from xlfast.mapping.settings import build_settings, require


@dataclass(frozen=True)
class Settings:
    held_out: int = 2000  # Lines of each text set aside for tuning; at most a tenth.
    min_count: int = 5  # Rarer words get no vector.
    words: int = 200_000
    phrases: int = 80_000  # Bigrams, and as many trigrams.
    dim: int = 192
    negatives: int = 7
    sample: float = 1e-3
    rate: float = 0.04
    epochs: int = 0  # 0 chooses by the size of the text.
    candidates: int = 100
    alternations: int = 2  # Times that each direction is tuned against the other.
    mert_rounds: int = 3
    rounds: int = 3  # Of back-translation.
    sentences: int = 70_000  # Translated from each language in each round.
    alignment_passes: int = 3

    def __post_init__(self) -> None:
        optional = ("phrases", "sample", "epochs", "alternations", "rounds")
        require(self, "at least 0", *optional)
        require(self, "above 0", *(name for name in asdict(self) if name not in optional))


PRESETS = {
    "default": Settings(),
    "full": Settings(
        held_out=10_000,
        min_count=10,
        phrases=400_000,
        dim=300,
        negatives=10,
        sample=0,
        rate=0.025,
        epochs=5,
        alternations=10,
        mert_rounds=25,
        sentences=2_000_000,
        alignment_passes=5,
    ),
}


def preset(name: str = "default", /, **changes: object) -> Settings:
    """Return a preset with some of its fields changed. Values may be text, as on the command line."""
    if name not in PRESETS:
        raise InputError(f"unknown preset {name!r}; choose from {', '.join(PRESETS)}")
    return build_settings(Settings, asdict(PRESETS[name]) | changes, method="smt")
