"""Sentence pairs with links between their words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlfast.io import StrPath
from xlfast.io.archive import Arrays, read_archive, write_archive
from xlfast.smt.fast_align import link_words
from xlfast.smt.ragged import Ragged

_KIND, _VERSION = "xlfast aligned text", 1
_PARTS = ("source", "target", "links")


@dataclass(frozen=True)
class AlignedText:
    """Sentence pairs as numbers of `words`. A link is a source position and a target position."""

    words: list[str]
    source: Ragged
    target: Ragged
    links: Ragged

    def __len__(self) -> int:
        return len(self.links.starts) - 1

    @classmethod
    def of_word_pairs(cls, sources: Sequence[str], targets: Sequence[str]) -> "AlignedText":
        numbers: dict[str, int] = {}
        source, target = (Ragged.numbered(([word] for word in side), numbers) for side in (sources, targets))
        return cls(list(numbers), source, target, Ragged(np.zeros((len(sources), 2), np.int32), source.starts))

    @classmethod
    def joined(cls, texts: Sequence["AlignedText"]) -> "AlignedText":
        numbers: dict[str, int] = {}
        sources, targets = [], []
        for text in texts:
            renumbered = Ragged.numbered([text.words], numbers).values
            sources.append(text.source._replace(values=renumbered[text.source.values]))
            targets.append(text.target._replace(values=renumbered[text.target.values]))
        return cls(list(numbers), *map(Ragged.joined, (sources, targets, [text.links for text in texts])))

    @classmethod
    def load(cls, path: StrPath) -> "AlignedText":
        header, arrays = read_archive(path, _KIND, _VERSION)
        return cls(header["words"], *(Ragged(arrays[name], arrays[f"{name}_starts"]) for name in _PARTS))

    def save(self, path: StrPath) -> None:
        arrays: Arrays = {}
        for name in _PARTS:
            arrays[name], arrays[f"{name}_starts"] = getattr(self, name)
        write_archive(path, _KIND, _VERSION, {"words": self.words}, arrays)

    def split(self, count: int) -> list["AlignedText"]:
        """Return the first `count` pairs, and the rest."""
        parts = self.source, self.target, self.links
        spans = (0, count), (count, len(self))
        return [AlignedText(self.words, *(part.rows(*span) for part in parts)) for span in spans]

    def swapped(self) -> "AlignedText":
        links = self.links._replace(values=np.ascontiguousarray(self.links.values[:, ::-1]))
        return AlignedText(self.words, self.target, self.source, links)


def align_words(sources: Sequence[str], targets: Sequence[str], *, passes: int = 5) -> AlignedText:
    """Train an aligner on these tokenised lines, of which none is empty, and align them."""
    links = link_words(sources, targets, passes)
    numbers: dict[str, int] = {}
    source, target = (Ragged.numbered((line.split(" ") for line in side), numbers) for side in (sources, targets))
    return AlignedText(list(numbers), source, target, links)
