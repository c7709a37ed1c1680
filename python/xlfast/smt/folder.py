"""A model folder: where each file goes, and the manifest of the systems that are ready."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from xlfast.corpus.languages import language_code
from xlfast.errors import FormatError, InputError
from xlfast.io import StrPath, atomic_output
from xlfast.io.inputs import read_json
from xlfast.smt.costs import Cost
from xlfast.smt.decoder import Decoder, Search
from xlfast.smt.language_model import LanguageModel
from xlfast.smt.moses import read_weights
from xlfast.smt.phrase_table import PhraseTable

MANIFEST_FILE = "model.json"
RECORD_FILE = "training.json"
WORK_FOLDER = "stages"

_KIND, _VERSION = "xlfast phrase-based model", 1

Direction = tuple[str, str]


@dataclass(frozen=True)
class System:
    """Names the folders that hold a system's parts. Word-by-word translation has no weights."""

    text: str  # Casing and language models.
    tables: str
    weights: str | None = None


@dataclass
class ModelFolder:
    """`systems` is in the order in which they were finished, and the last is the default. `costs` is by stage."""

    path: Path
    languages: Direction
    systems: dict[str, System] = field(default_factory=dict)
    costs: dict[str, Cost] = field(default_factory=dict)

    @classmethod
    def open(cls, folder: StrPath) -> "ModelFolder":
        path = Path(folder, MANIFEST_FILE)
        if not path.is_file():
            raise InputError(f"{folder}: not a result of `xlfast smt train`, as it has no {MANIFEST_FILE}")
        try:
            manifest = read_json(path)
            found = manifest["format"], manifest["version"]
            if found == (_KIND, _VERSION):
                first, second = map(str, manifest["languages"])
                systems = {name: System(**parts) for name, parts in manifest["systems"].items()}
                costs = {name: Cost(**cost) for name, cost in manifest["costs"].items()}
                model = cls(Path(folder), (first, second), systems, costs)
                model.contents()  # Fails unless every name makes a path.
                return model
        except (AttributeError, KeyError, TypeError, ValueError):
            raise FormatError(f"{path}: not the manifest of an {_KIND}, or a damaged one") from None
        raise FormatError(f"{path}: this is {found[0]} version {found[1]}, but only {_KIND} {_VERSION} can be read")

    def save(self) -> None:
        manifest = {
            "format": _KIND,
            "version": _VERSION,
            "languages": self.languages,
            "systems": {name: asdict(system) for name, system in self.systems.items()},
            "costs": {name: asdict(cost) for name, cost in self.costs.items()},
        }
        with atomic_output(self.path / MANIFEST_FILE) as file:
            file.write(json.dumps(manifest, indent=2).encode() + b"\n")

    @property
    def directions(self) -> tuple[Direction, Direction]:
        return self.languages, self.languages[::-1]

    def direction_from(self, source: str | None) -> Direction:
        """Return the direction from a language, by default the first."""
        source = language_code(source or self.languages[0])
        if source not in self.languages:
            raise InputError(f"{self.path} translates from {' or '.join(self.languages)}, not from {source!r}")
        return self.directions[self.languages.index(source)]

    def system(self, stage: str | None) -> System:
        """Return the system of a stage, or the default one."""
        if not self.systems:
            raise InputError(f"{self.path} has no system yet; run `xlfast smt train` again to go on")
        if stage is not None and stage not in self.systems:
            raise InputError(f"{self.path} has no system from a stage {stage!r}; it has {', '.join(self.systems)}")
        return self.systems[stage or next(reversed(self.systems))]

    def casing(self, part: str, lang: str) -> Path:
        return self.path / part / f"{lang}.truecase"

    def language_model(self, part: str, lang: str) -> Path:
        return self.path / part / f"{lang}.lm"

    def table(self, part: str, direction: Direction) -> Path:
        return self.path / part / f"{'-'.join(direction)}.table"

    def lexicon(self, part: str, direction: Direction) -> Path:
        return self.table(part, direction).with_suffix(".tsv")

    def weights(self, part: str, direction: Direction) -> Path:
        return self.table(part, direction).with_suffix(".ini")

    def work(self, name: str) -> Path:
        """Return the place of a file that only training needs."""
        return self.path / WORK_FOLDER / name

    def files(self, system: System) -> list[Path]:
        """Return all that a system reads."""
        paths = [self.casing(system.text, lang) for lang in self.languages]
        for direction in self.directions:
            if system.weights is None:
                paths.append(self.lexicon(system.tables, direction))
            else:
                paths.append(self.language_model(system.text, direction[1]))
                paths += [self.table(system.tables, direction), self.weights(system.weights, direction)]
        return paths

    def contents(self) -> list[Path]:
        """Return every file that translating may read."""
        return [self.path / MANIFEST_FILE, *(path for system in self.systems.values() for path in self.files(system))]

    def offer(self, name: str, system: System, *, as_default: bool) -> None:
        """List a finished system. One that is new to the list also becomes the default."""
        if as_default:
            self.systems.pop(name, None)
        self.systems[name] = system
        self.save()

    def withdraw(self, changing: Iterable[Path]) -> None:
        """Take out every system that reads a file which is about to change."""
        paths = set(changing)
        self.systems = {name: system for name, system in self.systems.items() if paths.isdisjoint(self.files(system))}
        self.save()

    def decoder(self, system: System, direction: Direction, search: Search) -> Decoder:
        weights = read_weights(self.weights(system.weights or system.tables, direction))
        return Decoder(*self.models(system, direction), weights, search)

    def models(self, system: System, direction: Direction) -> tuple[PhraseTable, LanguageModel]:
        table = PhraseTable(self.table(system.tables, direction))
        return table, LanguageModel(self.language_model(system.text, direction[1]))
