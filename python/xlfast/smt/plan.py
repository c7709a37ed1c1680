"""What the stages of unsupervised and of supervised training have in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from xlfast.smt.folder import ModelFolder, System
from xlfast.smt.settings import Settings


@dataclass(frozen=True)
class Stage:
    """`work` makes `outputs` from nothing but `inputs` and `settings`. Afterwards `system`, if any, can translate."""

    name: str
    work: Callable[[], object]
    inputs: Sequence[Path]
    outputs: Sequence[Path]
    settings: Mapping[str, object] = field(default_factory=dict)
    system: System | None = None
    aligns_words: bool = False


@dataclass(frozen=True)
class Run:
    """One call of `train`. Lists of files follow the model's two languages, or its two directions."""

    model: ModelFolder
    settings: Settings
    seed: int
    device: str
    encoding: str

    def chosen(self, *names: str) -> dict[str, object]:
        """Return the named settings, and the seed."""
        return {name: getattr(self.settings, name) for name in names} | {"seed": self.seed}

    def work(self, pattern: str) -> list[Path]:
        """Return each language's working file; `{}` in the pattern stands for the language."""
        return [self.model.work(pattern.format(lang)) for lang in self.model.languages]

    def casing(self, part: str) -> list[Path]:
        return [self.model.casing(part, lang) for lang in self.model.languages]

    def language_models(self, part: str) -> list[Path]:
        return [self.model.language_model(part, lang) for lang in self.model.languages]

    def lexicons(self, part: str) -> list[Path]:
        return [self.model.lexicon(part, direction) for direction in self.model.directions]

    def tables(self, part: str) -> list[Path]:
        return [self.model.table(part, direction) for direction in self.model.directions]

    def weights(self, part: str) -> list[Path]:
        return [self.model.weights(part, direction) for direction in self.model.directions]
