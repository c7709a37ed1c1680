"""Swap xlfast into a faiss program: only the line that makes the index changes."""

import faiss
import numpy as np

import xlfast

random = np.random.default_rng(0)
documents = random.standard_normal((20_000, 128), np.float32)
queries = documents[:200] + 0.1 * random.standard_normal((200, 128), np.float32)


def retrieve(index):
    for batch in np.split(documents, 4):
        index.add(batch)
    return index.search(queries, 5)


their_distances, their_ids = retrieve(faiss.IndexFlatL2(128))
distances, ids = retrieve(xlfast.Index(128, metric="l2"))

print(f"same neighbours: {np.mean(ids == their_ids):.0%}")
print(f"largest difference in a distance: {np.abs(distances - their_distances).max():.4f}")
