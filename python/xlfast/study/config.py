"""Reading a study file. Whatever is wrong with a table or a path is found here, before any work."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from xlfast.corpus.languages import language_code
from xlfast.corpus.subwords import METHODS as SUBWORD_METHODS
from xlfast.embedding.settings import PRESETS, Training, training
from xlfast.errors import FormatError, InputError
from xlfast.evaluation.retrieval import rule_named
from xlfast.io import StrPath, read_dictionary, read_lines
from xlfast.io.inputs import BAD_BYTE, codec_name
from xlfast.mapping.methods import METHODS, find_method
from xlfast.mapping.options import Options
from xlfast.study import schema
from xlfast.study.schema import Evaluation, Grid, MethodTable, Override, Part, Segmentation, Table

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

T = TypeVar("T")
Texts = tuple[tuple[Part, ...], ...]  # The parts of the source's text, and those of the target's.

_NAME = re.compile(r"\w[\w-]{0,39}")  # Names become folders.
_SEGMENTATIONS: Table = {name: {"method": name} for name in SUBWORD_METHODS}
_EMBEDDINGS: Table = {name: {"preset": name} for name in PRESETS} | {"char-ngrams": {"char_ngrams": [3, 6]}}
_METHODS: Table = {name: {"method": name} for name in METHODS} | {
    "semi-supervised": {"method": "vecmap", "dictionary": True, "settings": {"mode": "semi-supervised"}}
}


@dataclass(frozen=True)
class Pair:
    """A language pair with its files found. `parallel` holds those of train, dev and test that it has."""

    name: str
    langs: tuple[str, ...]
    case: str
    encoding: str
    mono: Texts
    parallel: Mapping[str, Texts]
    train_pairs: int | None
    train_dictionary: Path | None
    test_dictionary: Path | None
    plot_pairs: tuple[tuple[str, str], ...]

    def files(self) -> list[Path]:
        parts = [part for texts in (self.mono, *self.parallel.values()) for side in texts for part in side]
        return [*(Path(part.file) for part in parts), *filter(None, (self.train_dictionary, self.test_dictionary))]


@dataclass(frozen=True)
class Method:
    """`dictionary` says whether the method reads the training dictionary, or else how many of its first pairs."""

    options: Options
    dictionary: bool | int


@dataclass(frozen=True)
class Study:
    """The named tables of a study file, with the built-in ones added."""

    title: str
    description: str
    pairs: dict[str, Pair]
    segmentations: dict[str, Segmentation | None]
    embeddings: dict[str, Training]
    methods: dict[str, Method]
    evaluation: Evaluation
    nmt: Table
    grids: dict[str, Grid]
    overrides: list[Override]


@contextmanager
def located(place: object) -> Iterator[None]:
    """Start the message of any refusal with the place in the study file that caused it."""
    try:
        yield
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{place}: {str(error).replace('`$.', '`')}") from None


def check_keys(table: object, known: list[str]) -> None:
    if not isinstance(table, dict):
        raise InputError(f"expected a table, not {table!r}")
    if unknown := [key for key in table if key not in known]:
        raise InputError(f"unknown key {unknown[0]!r}; choose from {', '.join(known)}")


def _parsed(table: object, kind: type[T]) -> T:
    check_keys(table, list(kind.__annotations__))
    return msgspec.convert(table, kind)


def _named(section: str, given: Table, build: Callable[[str, Any], T], built_in: Table) -> dict[str, T]:
    """Build each table of a section. One that has a built-in name changes that table."""
    built = {}
    for name, table in (built_in | given).items():
        with located(f"[{section}.{name}]"):
            if not _NAME.fullmatch(name):
                raise InputError("a name holds at most 40 letters, digits, hyphens and underscores")
            if not isinstance(table, dict):
                raise InputError(f"expected a table, not {table!r}")
            built[name] = build(name, built_in.get(name, {}) | table)
    return built


def _file(name: str, folder: Path) -> Path:
    path = folder / Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such file; relative paths start from --data, or else from the key data")
    return path


def _texts(sides: schema.Sides, folder: Path) -> Texts:
    def found(given: str | Part) -> Part:
        part = Part(given) if isinstance(given, str) else given
        if part.last is not None and part.last < part.first:
            raise InputError(f"{part.file}: the last line, {part.last}, comes before the first, {part.first}")
        return msgspec.structs.replace(part, file=str(_file(part.file, folder)))

    return tuple(tuple(map(found, side if isinstance(side, list) else [side])) for side in sides)


def _pair(name: str, given: Table, folder: Path) -> Pair:
    table = _parsed(given, schema.PairTable)
    if not table.langs and not re.fullmatch("[a-z]{2,3}-[a-z]{2,3}", name):
        raise InputError('name the pair as in fr-en, or add langs = ["fr", "en"]')
    if table.train_pairs and not table.train:
        raise InputError("train_pairs needs train")
    dictionaries = [path and _file(path, folder) for path in (table.train_dictionary, table.test_dictionary)]
    for path in filter(None, dictionaries):
        read_dictionary(path, encoding=table.encoding)
    parallel = {"train": table.train, "dev": table.dev, "test": table.test}
    return Pair(
        name=name,
        langs=tuple(map(language_code, table.langs or name.split("-"))),
        case=table.case,
        encoding=codec_name(table.encoding),
        mono=_texts(table.mono, folder),
        parallel={split: _texts(sides, folder) for split, sides in parallel.items() if sides},
        train_pairs=table.train_pairs,
        train_dictionary=dictionaries[0] or None,
        test_dictionary=dictionaries[1] or None,
        plot_pairs=table.plot_pairs,
    )


def _segmentation(name: str, table: Table) -> Segmentation:
    if name == schema.WORDS:
        raise InputError("this name stands for whole words; choose another")
    return _parsed(table, Segmentation)


def _embedding(_: str, table: Table) -> Training:
    check_keys(table, ["preset", *(field.name for field in fields(Training) if field.name != "dim")])
    preset = training(str(table.pop("preset", "default")))
    return msgspec.convert(vars(preset) | table, Training)


def _method(name: str, given: Table) -> Method:
    if name in (schema.RANDOM, schema.UNALIGNED, schema.CONCATENATED):
        raise InputError("this name stands for a baseline; choose another")
    table = _parsed(given, MethodTable)
    dictionary = find_method(table.method).dictionary == "needed" if table.dictionary is None else table.dictionary
    options = Options(
        table.method, spelling=table.spelling, normalise=table.normalise, cutoff=table.cutoff, settings=table.settings
    )
    return Method(options, dictionary)


def _read_toml(path: StrPath) -> Table:
    lines = []
    for number, line in read_lines(path):
        if BAD_BYTE.search(line):
            raise FormatError(f"{path}, line {number}: not UTF-8, which TOML must be")
        lines.append(line)
    try:
        return tomllib.loads("\n".join(lines))
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path}: {error}") from None


def read_study(path: StrPath, data: StrPath | None = None) -> Study:
    """Read and check a study file. Relative paths in it start from `data`, if that is given."""
    tables = _read_toml(path)
    with located(path):
        given = _parsed(tables, schema.StudyFile)
        folder = (Path(path).parent / Path(given.data).expanduser() if data is None else Path(data)).absolute()
        with located("[evaluation]"):
            evaluation = _parsed(given.evaluation, Evaluation)
            rule_named(evaluation.retrieval)
        with located("[[overrides]]"):
            overrides = [_parsed(table, Override) for table in given.overrides]
        methods = _named("methods", given.methods, _method, _METHODS)
        for name in given.methods:  # The built-in ones are sound, and some would load torch.
            with located(f"[methods.{name}]"):
                methods[name].options.check(has_dictionary=bool(methods[name].dictionary))
        subwords = _named("segmentations", given.segmentations, _segmentation, _SEGMENTATIONS)
        return Study(
            title=given.title,
            description=given.description,
            segmentations={schema.WORDS: None, **subwords},
            embeddings=_named("embeddings", given.embeddings, _embedding, _EMBEDDINGS),
            methods=methods,
            evaluation=evaluation,
            nmt=given.nmt,
            grids=_named("grids", given.grids, lambda _, table: _parsed(table, Grid), {}),
            overrides=overrides,
            pairs=_named("pairs", given.pairs, lambda name, table: _pair(name, table, folder), {}),
        )
