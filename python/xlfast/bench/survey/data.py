"""Inputs of one size, drawn from a seed and made on first use."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from xlfast.dense import Floats, Indices, matmul
from xlfast.io import Embeddings, save
from xlfast.mapping.solvers import procrustes
from xlfast.normalisation import normalise
from xlfast.synthetic import SyntheticPair, make_pair

# Words, their width, lines of text, and lines to train translation on. The seed moves each by up to a tenth.
SIZES = {"small": (1500, 70, 600, 4000), "large": (20_000, 250, 40_000, 16_000)}

_Content = Embeddings | Floats | Iterable[str]

_SYLLABLES = [[a + b for a in "bcdglmnr" for b in "aeié"], [a + b for a in "fhkpstvw" for b in "aouy"]]
_FOLLOWERS = 5
_TOY_WORDS = 150
_STUDY = """
[pairs.fr-en]
mono = ["toy.fr", "toy.en"]
test_dictionary = "toy.pairs"

[grids.lexicons]
dimensions = [32]
methods = ["auto", "unaligned"]
"""


def _spelled(number: int, side: int) -> str:
    """Frequent words are short, and one word in four is the same in both languages."""
    syllables = _SYLLABLES[side if number % 4 else 0]
    word = syllables[number % len(syllables)]
    while number := number // len(syllables):
        word += syllables[number % len(syllables)]
    return word


def _raw(tokens: str) -> str:
    """Add what a tokeniser has rules for: capitals, elision, commas, hyphens, quotes and numbers."""
    for plain, marked in ((" ce ", " l'"), (" fo ", "'s "), (" ci ", ", "), (" fu ", ", "), (" bé ", "-")):
        tokens = tokens.replace(plain, marked)
    return tokens.replace(" da ", f' ("{len(tokens)}.5") ').capitalize() + "."


class Data:
    """Two invented languages. `data["x.vec"]` is a file of them; `x` and `fr` name the source side."""

    def __init__(self, folder: Path, size: str, seed: int, scale: float = 1) -> None:
        self.folder, self.size, self.seed = folder, size, seed
        moved = np.array(SIZES[size]) * self._random(0).uniform(0.9, 1.1, 4) * (scale, 1, scale, scale)
        self.words, self.width, self.lines, self.toy_lines = (int(count) | 1 for count in moved)

    def __str__(self) -> str:
        return f"{self.words:,} words of width {self.width}, {self.lines:,} lines"

    def _random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])

    @cached_property
    def _pair(self) -> SyntheticPair:
        return make_pair(self.words, self.width, seed=self.seed)

    @cached_property
    def _names(self) -> list[list[str]]:
        """Each side's word for each source row."""
        return [[_spelled(number, side) for number in range(max(self.words, _TOY_WORDS))] for side in (0, 1)]

    @cached_property
    def source(self) -> Embeddings:
        """In a space of its own."""
        return Embeddings(self._names[0][: self.words], self._pair.source.vectors)

    @cached_property
    def target(self) -> Embeddings:
        return Embeddings([self._names[1][row] for row in np.argsort(self._pair.answer)], self.y)

    @cached_property
    def aligned(self) -> Embeddings:
        """The source, in the target's space."""
        return Embeddings(self.source.words, self.x)

    @cached_property
    def x(self) -> Floats:
        x, pairs = self.source.vectors, np.column_stack([np.arange(self.words), self._pair.answer])
        return normalise(matmul(x, procrustes(x, self.y, pairs)), ["unit"])

    @cached_property
    def y(self) -> Floats:
        return normalise(self._pair.target.vectors, ["unit"])

    def _pairs(self, rows: slice) -> list[str]:
        return [f"{left} {right}" for left, right in zip(self._names[0][rows], self._names[1][rows], strict=True)]

    def _frequent(self, stream: int, *shape: int) -> Indices:
        """Draw words with about Zipf's frequencies."""
        return (self.words ** self._random(stream).random(shape)).astype(np.int64) - 1

    def _walks(self, followers: Indices, stream: int, lines: int, steps: int) -> Indices:
        random = self._random(stream)
        walks: list[Indices] = [random.integers(len(followers), size=lines)]
        for _ in range(steps):
            walks.append(followers[walks[-1], random.integers(_FOLLOWERS, size=lines)])
        return np.transpose(walks)

    def _spell(self, walks: Iterable[Sequence[int]], side: int) -> list[str]:
        return [" ".join(map(self._names[side].__getitem__, walk)) for walk in walks]

    def tokens(self, side: int = 0, *, lines: int | None = None, errors: float = 0) -> list[str]:
        """Parallel lines of 3 to 40 words with frequent collocations, and a share of `errors`."""
        lines = lines or self.lines
        walks = self._walks(self._frequent(1, self.words, _FOLLOWERS), 2, lines, 40)
        for stream, share in ((3, 0.4), (5, errors)):
            replaced = self._random(stream + 1).random(walks.shape) < share
            walks = np.where(replaced, self._frequent(stream, *walks.shape), walks)
        lengths = self._random(7).integers(3, 41, lines)
        return self._spell((walk[:length].tolist() for walk, length in zip(walks, lengths, strict=True)), side)

    def test_set(self, side: int = 1, errors: float = 0) -> list[str]:
        """Raw lines, a tenth as many as the text's."""
        return list(map(_raw, self.tokens(side, lines=self.lines // 10 + 1, errors=errors)))

    def _toy(self, side: int, stream: int, share: float = 1) -> list[str]:
        """Raw lines of languages so small that a few seconds of training learn them. One stream is one meaning."""
        followers = self._random(8).integers(_TOY_WORDS, size=(_TOY_WORDS, _FOLLOWERS))
        walks = self._walks(followers, stream, int(share * self.toy_lines) + 1, 8)
        return [line.capitalize() + "." for line in self._spell(walks.tolist(), side)]

    def _word_rows(self, stream: int, count: int, columns: int) -> list[str]:
        return self._spell(self._random(stream).integers(self.words, size=(count, columns)).tolist(), 0)

    def _content(self, name: str) -> _Content:
        stem, _, suffix = name.partition(".")
        side, words = int(suffix == "en"), self.words
        makers: dict[str, Callable[[], _Content]] = {
            "source": lambda: self.source,
            "x": lambda: self.x if suffix == "npy" else self.aligned,
            "y": lambda: self.y if suffix == "npy" else self.target,
            "words": lambda: (self.source, self.target)[side].words,
            "train": lambda: self._pairs(slice(words // 4)),
            "test": lambda: self._pairs(slice(words // 4, words // 4 + words // 13)),
            "rated": lambda: (
                f"{pair} {row % 10}".replace(" ", "\t") for row, pair in enumerate(self._word_rows(9, words // 10, 2))
            ),
            "questions": lambda: [": meaning", *self._word_rows(10, words // 2, 4), ": gram", "be ce de ge"],
            "phrases": lambda: dict.fromkeys(" ".join(line.split()[1:3]) for line in self.tokens()[::4]),
            "tokens": lambda: self.tokens(side),
            "raw": lambda: map(_raw, self.tokens(side)),
            "reference": lambda: self.test_set(side),
            "good": lambda: self.test_set(side, errors=0.2),
            "bad": lambda: self.test_set(side, errors=0.4),
            "labels": lambda: (str(len(line) % 5) for line in self.test_set()),
            "toy": lambda: self._pairs(slice(_TOY_WORDS)) if suffix == "pairs" else self._toy(side, 11 + side),
            "toy-train": lambda: self._toy(side, 13, 1 / 4),
            "toy-test": lambda: self._toy(side, 14, 1 / 100),
            "study": self._study,
        }
        return makers[stem]()

    def _study(self) -> list[str]:
        for name in ("toy.fr", "toy.en", "toy.pairs"):
            self[name]
        return _STUDY.splitlines()

    def __getitem__(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists():
            content = self._content(name)
            if isinstance(content, Embeddings):
                save(content, path)
            elif isinstance(content, np.ndarray):
                np.save(path, content)
            else:
                path.write_text("".join(f"{line}\n" for line in content), encoding="utf-8")
        return path
