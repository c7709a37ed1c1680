"""What a benchmark runs on: generated tables, or the user's files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from xlfast.dense import Floats, Indices
from xlfast.errors import InputError
from xlfast.io import Embeddings, load, read_dictionary, save
from xlfast.normalisation import UNIT_CENTER_UNIT, normalise
from xlfast.synthetic import SyntheticPair, make_pair, make_vectors

_TRAINING_PAIRS = 5000
_TEST_PAIRS = 1500


@dataclass
class Inputs:
    scratch: Path
    vocab: int | None
    """Words of each side; None is all of the user's."""
    dim: int
    source: Path | None = None
    target: Path | None = None
    dictionary: Path | None = None
    test_dictionary: Path | None = None
    repeats: int = 5
    peer_seconds: float = 5
    """About how long a peer may run before it is timed on a slice."""
    vecmap: Path | None = None
    device: str = "cpu"
    """As `resolve_device` names it."""
    unsupervised: bool = False

    @property
    def on_gpu(self) -> bool:
        return self.device != "cpu"

    @property
    def vecmap_device(self) -> list[str]:
        return ["--cuda"] if self.on_gpu else []

    @cached_property
    def _generated(self) -> SyntheticPair:
        assert self.vocab is not None
        return make_pair(self.vocab, self.dim)

    @cached_property
    def tables(self) -> tuple[Embeddings, Embeddings]:
        """Two languages, each in its own space."""
        if self.source is None:
            return self._generated.source, self._generated.target
        return load(self.source, limit=self.vocab), load(self.target or self.source, limit=self.vocab)

    def normalised(self) -> tuple[Floats, Floats]:
        source, target = self.tables
        return normalise(source.vectors, UNIT_CENTER_UNIT), normalise(target.vectors, UNIT_CENTER_UNIT)

    def shared_space(self) -> tuple[Floats, Floats]:
        """Unit rows that can be compared as they are. Generated ones share their topics but have no exact twins."""
        if self.source is not None:
            return normalise(self.tables[0].vectors, ["unit"]), normalise(self.tables[1].vectors, ["unit"])
        assert self.vocab is not None
        rows = make_vectors(2 * self.vocab, self.dim)
        return normalise(rows[: self.vocab], ["unit"]), normalise(rows[self.vocab :], ["unit"])

    def write(self, name: str, words: int | None = None) -> list[Path]:
        """Write the first `words` of both tables as word2vec text."""
        paths = [self.scratch / f"{name}.{side}.vec" for side in ("source", "target")]
        for table, path in zip(self.tables, paths, strict=True):
            save(table.head(words or len(table)), path)
        return paths

    def write_pairs(self, name: str, pairs: Indices) -> Path:
        source, target = (table.words for table in self.tables)
        lines = "".join(f"{source[i]} {target[j]}\n" for i, j in pairs.tolist())
        path = self.scratch / f"{name}.txt"
        path.write_text(lines, encoding="utf-8", errors="surrogateescape")
        return path

    def known_pairs(self, *, test: bool = False) -> Indices:
        """Rows of true translations, for training or for testing."""
        if self.source is None:
            answer = self._generated.answer
            split = min(_TRAINING_PAIRS, len(answer) // 2)
            rows = np.arange(len(answer))[slice(split, split + _TEST_PAIRS) if test else slice(split)]
            return np.column_stack([rows, answer[rows]])
        if self.dictionary is None:
            raise InputError("this case needs --dictionary beside --source")
        return read_dictionary((test and self.test_dictionary) or self.dictionary).match(*self.tables).pairs
