"""From a study's grids to its cells: the rows of its results, each with the tasks that fill it."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal

from xlfast.errors import InputError
from xlfast.nmt.settings import Settings, preset
from xlfast.study.config import Pair, Study, check_keys, located
from xlfast.study.lexicons import LexiconScore
from xlfast.study.schema import CONCATENATED, RANDOM, UNALIGNED, Grid, Override, Table
from xlfast.study.spaces import Concatenated, Mapped, Space, Unaligned
from xlfast.study.tasks import Record, Task
from xlfast.study.texts import Parallel, Tokens, Units
from xlfast.study.translations import Model, TranslationScore

MAX_CELLS = 20_000
SPACE_KEYS = ("pair", "segmentation", "embedding", "dimension")
TRANSLATION_KEYS = ("grid", *SPACE_KEYS, "initialisation", "freeze", "joint", "seed")

_SET_BY_GRID = {
    "init": "initialisations",
    "freeze": "freeze",
    "joint": "joint",
    "seed": "seeds",
    "width": "dimensions",
    "merges": "segmentations",
}


@dataclass(frozen=True)
class Cell:
    """`place` has the cell's value on each axis. Its `tasks` go by role: space, lexicon, model, dev and test."""

    kind: Literal["lexicon", "translation"]
    place: Record
    tasks: dict[str, Task]

    @property
    def name(self) -> str:
        place = self.place
        start = place["method"] if self.kind == "lexicon" else f"{place['initialisation']} {tuning_of(place)}"
        seed = None if place["seed"] is None else f"seed {place['seed']}"
        parts = [place.get("grid"), *(place[key] for key in SPACE_KEYS), start, seed]
        return " ".join(str(part) for part in parts if part is not None)


def tuning_of(place: Record) -> str:
    return "frozen" if place["freeze"] else f"joint {place['joint']:g}" if place["joint"] else "fine-tuned"


def _check_names(axis: str, names: Sequence[str], known: Collection[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{axis} has the unknown name {unknown[0]!r}; choose from {', '.join(known)}")


def _check_grid(study: Study, grid: Grid) -> None:
    _check_names("pairs", grid.pairs or (), study.pairs)
    _check_names("segmentations", grid.segmentations, study.segmentations)
    _check_names("embeddings", grid.embeddings, study.embeddings)
    _check_names("methods", grid.methods, [UNALIGNED, CONCATENATED, *study.methods])
    _check_names("initialisations", grid.initialisations, [RANDOM, UNALIGNED, CONCATENATED, *study.methods])
    if not grid.methods and not grid.initialisations:
        raise InputError("give methods to score lexicons, or initialisations to train translation models")
    for axis in ("pairs", "dimensions", "segmentations", "embeddings", "freeze", "joint", "seeds", "splits"):
        if getattr(grid, axis) == ():
            raise InputError(f"{axis} is empty")
    if not all(map(math.isfinite, grid.joint)):
        raise InputError("joint must hold finite numbers")
    shared = (grid.pairs or study.pairs, grid.dimensions, grid.segmentations, grid.embeddings, grid.seeds)
    starts = len(grid.methods) + len(grid.initialisations) * (1 + len(grid.freeze) * len(grid.joint))
    if math.prod(map(len, shared)) * starts > MAX_CELLS:
        raise InputError(f"a grid may have at most {MAX_CELLS:,} cells")


def _units(study: Study, place: Record) -> Units:
    tokens = Tokens(study.pairs[place["pair"]], study.evaluation.min_count)
    return Units(tokens, place["segmentation"], study.segmentations[place["segmentation"]])


def _space(study: Study, place: Record, method: str, seed: int) -> Space:
    units, label = _units(study, place), place["embedding"]
    training = replace(study.embeddings[label], dim=place["dimension"])
    if method in (UNALIGNED, CONCATENATED):
        return (Unaligned if method == UNALIGNED else Concatenated)(units, label, training)
    if study.methods[method].dictionary and not units.pair.train_dictionary:
        raise InputError(f"method {method} needs a train_dictionary in [pairs.{units.pair.name}]")
    return Mapped(units, label, training, method, study.methods[method], seed)


def _lexicon_cell(study: Study, place: Record, method: str, seed: int) -> Cell:
    space, dictionary = _space(study, place, method, seed), study.pairs[place["pair"]].test_dictionary
    if dictionary is None:
        raise InputError(f"scoring methods needs a test_dictionary in [pairs.{place['pair']}]")
    place = place | {"method": method, "seed": seed if isinstance(space, Mapped) else None}
    return Cell("lexicon", place, {"space": space, "lexicon": LexiconScore(space, dictionary, study.evaluation)})


def _matches(override: Override, place: Record) -> bool:
    wanted = {key: value if isinstance(value, list) else [value] for key, value in override.where.items()}
    return all(place[key] in values for key, values in wanted.items())


def _settings(tables: Sequence[Table], place: Record) -> Settings:
    changes: dict[str, Any] = {name: value for table in tables for name, value in table.items()}
    if taken := [name for name in changes if name in _SET_BY_GRID]:
        raise InputError(f"nmt cannot set {taken[0]}, which comes from a grid's {_SET_BY_GRID[taken[0]]}")
    changes |= {name: place[name] for name in ("freeze", "joint", "seed")}
    # With no merges, a random start on whole words learns no subwords of its own.
    changes |= {"init": RANDOM if place["initialisation"] == RANDOM else "pretrained", "merges": 0}
    with located("nmt"):
        return preset(str(changes.pop("preset", "default")), width=place["dimension"], **changes).sized(None)


def _splits(grid: Grid, pair: Pair) -> Sequence[str]:
    splits = grid.splits or [split for split in ("dev", "test") if split in pair.parallel]
    if missing := [split for split in ("train", "dev", *splits) if split not in pair.parallel]:
        raise InputError(f"initialisations need {missing[0]} in [pairs.{pair.name}]")
    return splits


def _translation_cell(study: Study, grid: Grid, place: Record) -> Cell:
    start, units = place["initialisation"], _units(study, place)
    space = None if start == RANDOM else _space(study, place, start, place["seed"])
    overrides = [override.nmt for override in study.overrides if _matches(override, place)]
    settings = _settings([study.nmt, grid.nmt, *overrides], place)
    tuning = tuning_of(place).replace(" ", "")
    model = Model(units, space, settings, f"{units.label}-{place['dimension']}-{start}-{tuning}-seed{place['seed']}")
    tasks: dict[str, Task] = {"space": space} if space else {}
    tasks["model"] = model
    tasks |= {split: TranslationScore(model, Parallel(units.pair, split)) for split in _splits(grid, units.pair)}
    return Cell("translation", place, tasks)


def _variants(grid: Grid, start: str) -> list[Record]:
    """The baseline has no vectors to freeze or to hold together, and the joint term cannot move frozen tables."""
    if start == RANDOM:
        return [{"embedding": None, "freeze": False, "joint": 0.0}]
    return [{"freeze": freeze, "joint": 0.0 if freeze else joint} for freeze, joint in product(grid.freeze, grid.joint)]


def _grid_cells(study: Study, name: str, grid: Grid) -> Iterator[Cell]:
    _check_grid(study, grid)
    axes = (grid.pairs or study.pairs, grid.segmentations, grid.embeddings, grid.dimensions)
    for *values, seed in product(*axes, grid.seeds):
        place: Record = dict(zip(SPACE_KEYS, values, strict=True))
        for method in grid.methods:
            yield _lexicon_cell(study, place, method, seed)
        for start in grid.initialisations:
            if start != RANDOM and study.pairs[place["pair"]].test_dictionary:
                yield _lexicon_cell(study, place, start, seed)
            for variant in _variants(grid, start):
                full = {"grid": name, **place, "initialisation": start, **variant, "seed": seed}
                yield _translation_cell(study, grid, full)


def plan_cells(study: Study) -> list[Cell]:
    """Return each cell of the study's grids once, in the order of the file."""
    for override in study.overrides:
        with located("[[overrides]] where"):
            check_keys(override.where, list(TRANSLATION_KEYS))
    cells: dict[tuple[str, str], Cell] = {}
    for name, grid in study.grids.items():
        with located(f"[grids.{name}]"):
            cells |= {(cell.kind, cell.name): cell for cell in _grid_cells(study, name, grid)}
    places = [cell.place for cell in cells.values() if cell.kind == "translation"]
    for override in study.overrides:
        if not any(_matches(override, place) for place in places):
            raise InputError(f"[[overrides]]: no translation cell is where {override.where}")
    if not places and study.nmt:
        _settings([study.nmt], {"initialisation": RANDOM, "freeze": False, "joint": 0.0, "seed": 0, "dimension": 512})
    if not cells:
        raise InputError("the study has no cells; it needs a pair and a grid")
    return list(cells.values())
