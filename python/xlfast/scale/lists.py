"""The merge: each block of a side keeps its best neighbours so far, and the tiles that they came from."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from xlfast.errors import FormatError
from xlfast.io import atomic_output
from xlfast.scale.keys import Keys, best_of


class Lists:
    """The neighbour lists of one side, in memory or, given a path `prefix`, in one file for each block.

    A file is replaced whole, so a kill leaves each block's lists and its record of tiles in step. Storage grows with
    the rows, and not with the tiles.
    """

    def __init__(self, blocks: list[slice], other_blocks: int, k: int, prefix: Path | None) -> None:
        self.blocks, self._k, self._prefix = blocks, k, prefix
        self._held: dict[int, Keys] = {}
        self.merged = np.full((len(blocks), other_blocks), k == 0)
        for block in range(len(blocks)):
            if prefix and self._file(block).exists():
                self.merged[block] = self._stored(block, "merged")

    def _file(self, block: int) -> Path:
        return Path(f"{self._prefix}-{block}.npz")

    def _stored(self, block: int, name: str) -> Keys:
        try:
            with zipfile.ZipFile(self._file(block)) as archive, archive.open(f"{name}.npy") as member:
                return np.lib.format.read_array(member)
        except (zipfile.BadZipFile, KeyError, ValueError, EOFError):
            raise FormatError(f"{self._file(block)} is damaged; delete it, and its shards are done again") from None

    def _keys(self, block: int) -> Keys:
        return self._stored(block, "keys") if self._prefix else self._held[block]

    def merge(self, block: int, other_block: int, keys: Keys) -> None:
        if self.merged[block, other_block]:
            return
        if self.merged[block].any():
            keys = best_of(self._k, self._keys(block), keys)
        self.merged[block, other_block] = True
        if self._prefix is None:
            self._held[block] = keys
            return
        with atomic_output(self._file(block)) as file:
            np.savez(file, keys=keys, merged=self.merged[block])

    def __iter__(self) -> Iterator[tuple[slice, Keys]]:
        return ((rows, self._keys(block)) for block, rows in enumerate(self.blocks))
