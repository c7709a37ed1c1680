"""The public functions to time, as warm calls. Those that go from files to files are timed as their commands."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

import xlfast
from xlfast.bench.peers import LIBRARIES
from xlfast.bench.survey.data import Data
from xlfast.dense import Floats

Call = Callable[[], object]


class Sliced(NamedTuple):
    """Work that grows with its `items`, so that it can be timed on the first `least` or more of them."""

    call: Callable[[Any], object]
    items: Any
    least: int = 512


@dataclass(frozen=True)
class Function:
    """`prepare` and each peer's take the data, and return the work to time. A peer is named as its module."""

    name: str
    prepare: Callable[[Data], Call]
    peers: Mapping[str, Callable[[Data], Call | list[Sliced]]] = field(default_factory=dict)


def _searches(passes: Callable[[Data], list[tuple[Floats, Floats, int]]]) -> dict[str, Callable[[Data], list[Sliced]]]:
    """Each library's bare searches (queries, candidates, k). It is not charged for the rest of the job."""

    def sliced(library: str, data: Data) -> list[Sliced]:
        search = LIBRARIES[library]()
        least = max(512, 2**17 // data.width)  # With fewer queries, faiss would not use BLAS.
        return [Sliced(partial(lambda y, k, x: search(x, y, k), y, k), x, least) for x, y, k in passes(data)]

    return {library: partial(sliced, library) for library in LIBRARIES}


_CSLS = _searches(lambda d: [(d.x, d.y, 10), (d.y, d.x, 10), (d.x, d.y, 1)])
_EVALUATION = _searches(lambda d: [(d.y, d.x, 10), (d.x[: d.words // 13], d.y, 10)])


def _index_search(queries: int | None, index: Any, data: Data) -> Call:
    index.add(data.y)
    batches = cycle(np.array_split(data.x, data.words // (queries or data.words)))
    return lambda: index.search(next(batches), 10)


def _index_case(name: str, queries: int) -> Function:
    return Function(
        name,
        lambda d: _index_search(queries, xlfast.Index(d.width), d),
        {"faiss": lambda d: _index_search(queries, import_module("faiss").IndexFlatIP(d.width), d)},
    )


def _neighbours_graph(module: str, data: Data) -> Call:
    transformer = import_module(module).KNeighborsTransformer()
    return lambda: transformer.fit(data.y).transform(data.x[: data.words // 4])


def _torch_logsumexp(data: Data) -> list[Sliced]:
    x, y = map(import_module("torch").from_numpy, (data.x, data.y))
    return [Sliced(lambda rows: [(30 * block @ y.T).logsumexp(1) for block in rows.split(256)], x)]


def _gensim_load(suffix: str, data: Data) -> list[Sliced]:
    load = partial(import_module("gensim.models").KeyedVectors.load_word2vec_format, str(data[f"x.{suffix}"]))
    return [Sliced(lambda rows: load(binary=suffix == "bin", limit=len(rows)), range(data.words))]


def _gensim_save(suffix: str, data: Data) -> Call | list[Sliced]:
    def save(rows: range) -> None:
        data.aligned.head(len(rows)).to_gensim().save_word2vec_format(str(data.folder / "saved"))

    if suffix == "vec":
        return [Sliced(save, range(data.words))]
    return partial(data.aligned.to_gensim().save_word2vec_format, str(data.folder / "saved"), binary=True)


def _format_cases(suffix: str) -> list[Function]:
    def gensim(work: Callable[[str, Data], Any]) -> dict[str, Any]:
        return {"gensim": partial(work, suffix)} if suffix in ("vec", "bin") else {}

    return [
        Function(f"load-{suffix}", lambda d: partial(xlfast.load, d[f"x.{suffix}"]), gensim(_gensim_load)),
        Function(
            f"save-{suffix}",
            lambda d: partial(xlfast.save, d.aligned, d.folder / f"saved.{suffix}"),
            gensim(_gensim_save),
        ),
    ]


def _supervised(data: Data) -> xlfast.Alignment:
    return xlfast.align(data.source, data.target, method="procrustes", dictionary=data["train.pairs"])


def _codes(data: Data) -> str:
    xlfast.learn_subwords(data["tokens.fr"], data.folder / "codes", size=500)
    return str(data.folder / "codes")


def _sacrebleu(data: Data) -> list[Sliced]:
    sacrebleu = import_module("sacrebleu")

    def score(pairs: list[tuple[str, str]]) -> object:
        given, wanted = zip(*pairs, strict=True)
        return sacrebleu.corpus_bleu(given, [wanted]), sacrebleu.corpus_chrf(given, [wanted])

    return [Sliced(score, list(zip(data.test_set(errors=0.2), data.test_set(), strict=True)))]


def _on_lists(data: Data) -> Call:
    words = data["words.fr"], data["words.en"]
    return partial(xlfast.evaluate_on_lists, data.aligned, data.target, data["test.pairs"], words=words)


FUNCTIONS = [
    Function("topk", lambda d: partial(xlfast.topk, d.x, d.y), _searches(lambda d: [(d.x, d.y, 10)])),
    Function(
        "topk_both",
        lambda d: partial(xlfast.topk_both, d.x, d.y),
        _searches(lambda d: [(d.x, d.y, 10), (d.y, d.x, 10)]),
    ),
    Function("csls", lambda d: partial(xlfast.csls, d.x, d.y), _CSLS),
    Function("induce", lambda d: partial(xlfast.induce, d.x, d.y), _CSLS),
    Function("mine", lambda d: partial(xlfast.mine, d.x, d.y), _searches(lambda d: [(d.x, d.y, 4), (d.y, d.x, 4)])),
    Function(
        "logsumexp",
        lambda d: partial(xlfast.logsumexp, d.x, d.y, scale=30),
        {"torch": _torch_logsumexp},
    ),
    Function("similarity_init", lambda d: partial(xlfast.similarity_init, d.source.vectors, d.y)),
    _index_case("Index", 1000),
    _index_case("Index-one-query", 1),
    Function(
        "sklearn.KNeighborsTransformer",
        partial(_neighbours_graph, "xlfast.sklearn"),
        {"sklearn": partial(_neighbours_graph, "sklearn.neighbors")},
    ),
    *(case for suffix in ("vec", "bin", "pth", "xlf") for case in _format_cases(suffix)),
    Function("read_dictionary", lambda d: partial(xlfast.read_dictionary, d["train.pairs"])),
    Function("align", lambda d: partial(_supervised, d)),
    Function(
        "align_many",
        lambda d: partial(
            xlfast.align_many,
            {"a": d.source, "b": d.aligned},
            d.target,
            method="procrustes",
            dictionaries=dict.fromkeys("ab", d["train.pairs"]),
        ),
    ),
    Function("Alignment", lambda d: partial(_supervised(d).apply, d.source)),
    Function("evaluate", lambda d: partial(xlfast.evaluate, d.aligned, d.target, d["test.pairs"]), _EVALUATION),
    Function("evaluate_on_lists", _on_lists, _EVALUATION),
    Function("common_p1", lambda d: partial(xlfast.common_p1, [_on_lists(d)()] * 3)),  # type: ignore[list-item]
    Function("build_lexicon", lambda d: partial(xlfast.build_lexicon, d.aligned, d.target, retrieval="csls"), _CSLS),
    Function("Lexicon", lambda d: partial(xlfast.build_lexicon(d.aligned, d.target).translate, d.source.words)),
    Function(
        "count_words",
        lambda d: partial(xlfast.count_words, d["tokens.fr"]),
        {"collections": lambda d: lambda: Counter(d["tokens.fr"].read_text("utf-8").split()).most_common()},
    ),
    Function(
        "Segmenter",
        lambda d: partial(lambda codes, lines: xlfast.Segmenter(codes).segment(lines), _codes(d), d.tokens()),
        {"fastBPE": lambda d: [Sliced(import_module("fastBPE").fastBPE(_codes(d)).apply, d.tokens())]},
    ),
    Function(
        "score",
        lambda d: partial(xlfast.score, d.test_set(errors=0.2), d.test_set(), tokenised=True),
        {"sacrebleu": _sacrebleu},
    ),
]
