"""The tables of a study file, as they are written."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from xlfast.corpus.subwords import DEFAULT_SIZE
from xlfast.mapping.methods import DEFAULT_CUTOFF

Count = Annotated[int, Meta(ge=1, le=2**31 - 1)]
Seed = Annotated[int, Meta(ge=0, le=2**31 - 1)]
Table = dict[str, Any]
Split = Literal["dev", "test"]

RANDOM, UNALIGNED, CONCATENATED = "random", "unaligned", "concatenated"
WORDS = "words"


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Part(_Table, frozen=True):
    """Every `step`-th line of a file, from `first` to `last`. Lines count from 1."""

    file: str
    first: Count = 1
    last: Count | None = None
    step: Count = 1


Side = str | Part | Annotated[list[str | Part], Meta(min_length=1)]
Sides = tuple[Side, Side]


class PairTable(_Table, frozen=True):
    mono: Sides
    langs: tuple[str, str] | None = None
    train: Sides | None = None
    train_pairs: Count | None = None
    dev: Sides | None = None
    test: Sides | None = None
    train_dictionary: str | None = None
    test_dictionary: str | None = None
    plot_pairs: Annotated[tuple[tuple[str, str], ...], Meta(max_length=50)] = ()
    case: Literal["keep", "lower", "true"] = "lower"
    encoding: str = "utf-8"


class Segmentation(_Table, frozen=True):
    method: Literal["bpe", "unigram"]
    size: Count = DEFAULT_SIZE


class MethodTable(_Table, frozen=True):
    method: str
    dictionary: bool | Count | None = None  # A number takes the first pairs. None is true if the method needs one.
    spelling: bool = True
    normalise: list[str] | None = None
    cutoff: int = DEFAULT_CUTOFF
    settings: Table = field(default_factory=dict)


class Evaluation(_Table, frozen=True):
    min_count: Count = 5
    max_words: Count = DEFAULT_CUTOFF
    retrieval: str = "csls"


class Grid(_Table, frozen=True):
    pairs: tuple[str, ...] | None = None
    dimensions: tuple[Count, ...] = (300,)
    segmentations: tuple[str, ...] = (WORDS,)
    embeddings: tuple[str, ...] = ("default",)
    methods: tuple[str, ...] = ()
    initialisations: tuple[str, ...] = ()
    freeze: tuple[bool, ...] = (False,)
    joint: tuple[Annotated[float, Meta(ge=0)], ...] = (0.0,)
    seeds: tuple[Seed, ...] = (0,)
    splits: tuple[Split, ...] | None = None
    nmt: Table = field(default_factory=dict)


class Override(_Table, frozen=True):
    where: Table
    nmt: Table


class StudyFile(_Table, frozen=True):
    pairs: Table
    grids: Table
    version: Literal[1] = 1
    title: str = "Cross-lingual embedding study"
    description: str = ""
    data: str = "."
    segmentations: Table = field(default_factory=dict)
    embeddings: Table = field(default_factory=dict)
    methods: Table = field(default_factory=dict)
    evaluation: Table = field(default_factory=dict)
    nmt: Table = field(default_factory=dict)
    overrides: list[Table] = field(default_factory=list)
