"""Vectors for items that are made of several rows of a table: words of pieces, and phrases of words."""

from collections.abc import Iterable, Mapping
from itertools import chain

import numpy as np

from xlfast.dense import for_blocks
from xlfast.io import Embeddings
from xlfast.normalisation import normalise


def compose(table: Embeddings, parts_of: Mapping[str, Iterable[str]]) -> Embeddings:
    """Give each item the mean of its parts' vectors, at unit length. An item with an unknown part is left out."""
    looked_up = {item: [table.index.get(part, -1) for part in parts] for item, parts in parts_of.items()}
    known = {item: rows for item, rows in looked_up.items() if rows and min(rows) >= 0}
    rows = np.fromiter(chain.from_iterable(known.values()), np.int64)
    bounds = np.cumsum([0, *map(len, known.values())])
    sums = np.empty((len(known), table.width), np.float32)

    def add_up(block: slice) -> None:
        first, last = bounds[block.start], bounds[block.stop]
        sums[block] = np.add.reduceat(table.vectors[rows[first:last]], bounds[block] - first)

    for_blocks(add_up, len(known))
    return Embeddings(list(known), normalise(sums, ["unit"]))
