"""How each format that we write lays out its bytes."""

import codecs
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from xlfast import _vectors
from xlfast.errors import InputError
from xlfast.io.formats import mapped, muse, text, word2vec
from xlfast.io.formats.table import quoted, split

Bytes = bytes | memoryview


@dataclass
class Encoder:
    """A file is its header, its pieces of rows, and its trailer. Words come in the form of `Rows.words`."""

    encoding: str
    numbers: str
    language: str

    header_needs_words = False

    def check_start(self, word: str, width: int) -> None:
        """Refuse a table that starts in a way the format cannot hold."""

    def header(self, count: int, width: int) -> Bytes:
        return b"%d %d\n" % (count, width)

    def rows(self, words: bytes, vectors: NDArray[np.float32]) -> Bytes:
        """Encode one piece, on any thread."""
        raise NotImplementedError

    def written(self, words: bytes) -> None:
        """Take note of a piece's words, in order."""

    def trailer(self) -> Bytes:
        return b""


class _Text(Encoder):
    def _recoded(self, data: Bytes, *, first: bool) -> Bytes:
        if self.encoding == "utf-8":
            return data
        encoder = codecs.getincrementalencoder(self.encoding)("surrogateescape")
        if not first:
            encoder.encode("")  # Spends the byte order mark.
        return encoder.encode(str(data, "utf-8", "surrogateescape"), final=True)

    def header(self, count: int, width: int) -> Bytes:
        return self._recoded(super().header(count, width), first=True)

    def rows(self, words: bytes, vectors: NDArray[np.float32]) -> Bytes:
        return self._recoded(text.encode_rows(words, vectors, self.numbers), first=False)


class _Glove(_Text):
    def check_start(self, word: str, width: int) -> None:
        if word.startswith("\ufeff") or (width <= 2 and not word.strip(" \t0123456789")):
            raise InputError(f"the first word, {quoted(word)}, would not read back from a file with no header")

    def header(self, count: int, width: int) -> Bytes:
        return self._recoded(b"", first=True)


class _Binary(Encoder):
    def check_start(self, word: str, width: int) -> None:
        word2vec.check_encoding(self.encoding)

    def rows(self, words: bytes, vectors: NDArray[np.float32]) -> Bytes:
        return word2vec.encode_rows(words, vectors, self.encoding)


@dataclass
class _WordsApart(Encoder):
    """Formats that hold one float32 matrix, and distinct words elsewhere."""

    words: bytearray = field(default_factory=bytearray)
    seen: _vectors.SeenWords = field(default_factory=_vectors.SeenWords)
    count: int = 0

    def rows(self, words: bytes, vectors: NDArray[np.float32]) -> Bytes:
        return np.ascontiguousarray(vectors).data.cast("B")

    def written(self, words: bytes) -> None:
        rows = self.count + np.arange(words.count(b"\n"))
        if (repeated := self.seen.add(words, rows) != rows).any():
            raise InputError(f"the word {quoted(split(words)[repeated.argmax()])} is repeated")
        self.words += words
        self.count += len(rows)


class _Mapped(_WordsApart):
    def header(self, count: int, width: int) -> Bytes:
        return mapped.header(count, width)

    def trailer(self) -> Bytes:
        return memoryview(self.words)


class _Muse(_WordsApart):
    header_needs_words = True

    def header(self, count: int, width: int) -> Bytes:
        return muse.header(split(bytes(self.words)), width, self.language)


ENCODERS: dict[str, type[Encoder]] = {"text": _Text, "glove": _Glove, "binary": _Binary, "pth": _Muse, "xlf": _Mapped}
