"""Word analogies: a is to b as c is to d."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xlfast.errors import FormatError
from xlfast.evaluation.spaces import as_embeddings
from xlfast.evaluation.statistics import Scores, interval_text, share, wilson_interval
from xlfast.evaluation.words import UNKNOWN, Case, row_finder
from xlfast.io import Embeddings, StrPath, input_name, read_lines
from xlfast.normalisation import normalise
from xlfast.search import topk

Questions = Mapping[str, Sequence[Sequence[str]]]

SYNTACTIC_PREFIX = "gram"


@dataclass(frozen=True)
class Tally:
    """A question is covered if all its words have vectors; accuracy counts only those."""

    accuracy: float
    coverage: float
    right: int
    covered: int
    questions: int

    @classmethod
    def of(cls, right: int, covered: int, questions: int) -> "Tally":
        return cls(share(right, covered), share(covered, questions), right, covered, questions)

    @classmethod
    def pooled(cls, tallies: Iterable["Tally"]) -> "Tally":
        counts = sum((np.array([each.right, each.covered, each.questions]) for each in tallies), np.zeros(3, int))
        return cls.of(*counts.tolist())


@dataclass(frozen=True)
class AnalogyScores(Scores):
    total: Tally
    interval: tuple[float, float]  # 95%, of the total accuracy
    semantic: Tally
    syntactic: Tally
    categories: dict[str, Tally]

    def __str__(self) -> str:
        rows = [
            *self.categories.items(),
            ("semantic", self.semantic),
            ("syntactic", self.syntactic),
            ("all", self.total),
        ]
        width = max(len(name) for name, _ in rows)
        lines = [f"{'':{width}}  accuracy  coverage"]
        for name, tally in rows:
            lines.append(
                f"{name:{width}}  {f'{tally.accuracy:.2%}' if tally.covered else '-':>8}  {tally.coverage:8.2%}"
            )
        counts = f"{self.total.right:,} of {self.total.covered:,} covered questions right"
        return "\n".join([*lines, f"{counts}; {interval_text(self.interval)}" if self.total.covered else counts])


def read_analogies(path: StrPath, *, encoding: str = "utf-8") -> Questions:
    """Read lines of four words, each group of them after a line `: category`."""
    questions: dict[str, list[list[str]]] = {}
    category = "questions"
    for number, line in read_lines(path, encoding=encoding, cr_ends_line=True):
        fields = list(filter(None, line.replace("\t", " ").split(" ")))
        if fields and fields[0] == ":":
            category = " ".join(fields[1:])
            questions.setdefault(category, [])
        elif len(fields) == 4:
            questions.setdefault(category, []).append(fields)
        elif fields:
            problem = f"expected four words or ': category', found {len(fields)} fields"
            raise FormatError(f"{input_name(path)}, line {number}: {problem}")
    if not any(questions.values()):
        raise FormatError(f"{input_name(path)}: the file holds no questions")
    return questions


def analogies(
    table: Embeddings | StrPath,
    questions: StrPath | Questions,
    *,
    limit: int | None = None,
    case: Case = "either",
    encoding: str = "utf-8",
    device: str = "auto",
) -> AnalogyScores:
    """Answer `a b c d` with the word nearest to b - a + c, other than those three, among the first `limit` words."""
    if isinstance(questions, str | os.PathLike):
        questions = read_analogies(questions, encoding=encoding)
    table = as_embeddings(table, limit, encoding)
    find = row_finder(table, case)
    words = [word for group in questions.values() for question in group for word in question]
    rows = np.fromiter(map(find, words), np.int64).reshape(-1, 4)
    covered = (rows != UNKNOWN).all(axis=1)

    unit, asked = normalise(table.vectors, ["unit"]), rows[covered]
    a, b, c, d = asked.T
    found = topk(unit[b] - unit[a] + unit[c], unit, 4, device=device).indices
    allowed = (found[:, :, None] != asked[:, None, :3]).all(axis=2)
    right = np.zeros(len(rows), bool)
    right[covered] = (allowed & (allowed.cumsum(axis=1) == 1) & (found == d[:, None])).any(axis=1)

    categories, start = {}, 0
    for name, group in questions.items():
        part = slice(start, start + len(group))
        categories[name] = Tally.of(int(right[part].sum()), int(covered[part].sum()), len(group))
        start = part.stop
    total = Tally.pooled(categories.values())
    return AnalogyScores(
        total,
        wilson_interval(total.right, total.covered),
        Tally.pooled(tally for name, tally in categories.items() if not name.startswith(SYNTACTIC_PREFIX)),
        Tally.pooled(tally for name, tally in categories.items() if name.startswith(SYNTACTIC_PREFIX)),
        categories,
    )
