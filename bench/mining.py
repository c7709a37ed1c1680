"""Mining beside two faiss passes, under a memory budget, and on Ray.

python bench/mining.py write FOLDER    # 100,000 x 1,024 a side: 820 MB
python bench/mining.py faiss FOLDER
python bench/mining.py split FOLDER
"""

import argparse
import time
from pathlib import Path

import numpy as np

import xlfast
from xlfast.bench.timing import XLFAST, Timed, run
from xlfast.scale.cluster import connect

ROWS, WIDTH, K = 100_000, 1024, 4
FAISS_QUERIES, CHECKED_ROWS, COMPARED_ROWS, SPLIT_ROWS = 1500, 200, 8000, 50_000
BUDGET = "128M"


def write(folder):
    """Unit rows with a shared mean and a falling spectrum, as encoders give. One row in four has a translation."""
    random = np.random.default_rng(0)
    spectrum = (np.arange(WIDTH, dtype="f") + 20) ** -0.5
    mean = 0.7 * random.permutation(spectrum)
    x, y = (random.standard_normal((ROWS, WIDTH), "f") for _ in range(2))
    y[::4] = 0.7 * (x[::4] + y[::4])
    folder.mkdir(exist_ok=True)
    for name, rows in (("x", x), ("y", y)):
        rows *= spectrum
        rows += mean
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        np.save(folder / f"{name}.npy", rows)
        np.save(folder / f"{name}-part.npy", rows[:SPLIT_ROWS])
        (folder / f"{name}.txt").write_text(
            "".join(f"Sentence {row} of {name}, of no length.\n" for row in range(ROWS))
        )


def faiss_pairs(faiss, x, y):
    """The ratio margin and the retrieval max, over faiss's neighbours."""
    forward, backward = (faiss.knn(a, b, K, faiss.METRIC_INNER_PRODUCT) for a, b in ((x, y), (y, x)))
    candidates = []
    for (cosines, neighbours), (other, _), order in ((forward, backward, 1), (backward, forward, -1)):
        margins = 2 * cosines / (cosines.mean(1)[:, None] + other.mean(1)[neighbours])
        for row, best in enumerate(margins.argmax(1)):
            candidates.append((margins[row, best], *(row, neighbours[row, best])[::order]))
    pairs, targets = {}, set()
    for _, source, target in sorted(candidates, reverse=True):
        if source not in pairs and target not in targets:
            pairs[source] = target
            targets.add(target)
    return set(pairs.items())


def check_sample(faiss, x, y, output):
    """Return how many sampled sentences have faiss's best match, or rightly lost it to a pair with a higher score."""
    lines = [line.split("\t") for line in output.read_text().splitlines()]
    mined = [(float(score), int(left.split()[1]), int(right.split()[1])) for score, left, right in lines]
    pair_of = [{pair[side]: (pair[0], pair[3 - side]) for pair in mined} for side in (1, 2)]
    rows, agreeing = np.random.default_rng(0).choice(ROWS, CHECKED_ROWS, replace=False), 0
    for own, other, (own_pairs, other_pairs) in ((x, y, pair_of), (y, x, pair_of[::-1])):
        cosines, neighbours = faiss.knn(own[rows], other, K, faiss.METRIC_INNER_PRODUCT)
        their_means = faiss.knn(other[neighbours.ravel()], own, K, faiss.METRIC_INNER_PRODUCT)[0].mean(1)
        margins = 2 * cosines / (cosines.mean(1)[:, None] + their_means.reshape(-1, K))
        for row, best, margin in zip(
            rows, neighbours[np.arange(len(rows)), margins.argmax(1)], margins.max(1), strict=True
        ):
            (score, partner), (rival, _) = own_pairs.get(row, (0, None)), other_pairs.get(best, (0, None))
            agreeing += abs(score - margin) < 1e-5 if partner == best else max(score, rival) > margin - 1e-5
    return agreeing


def beside_faiss(folder):
    import faiss

    vectors = ["--src-embeddings", "x.npy", "--trg-embeddings", "y.npy"]
    ours = run(*XLFAST, "mine", "x.txt", "y.txt", *vectors, "--output", "pairs.tsv", cwd=folder)
    print(f"xlfast mine, {ROWS:,} a side: {ours.seconds:.1f} s, {ours.peak_bytes / 2**20:.0f}M", flush=True)
    x, y = np.load(folder / "x.npy"), np.load(folder / "y.npy")
    passes = Timed(
        lambda: [faiss.knn(a[:FAISS_QUERIES], b, K, faiss.METRIC_INNER_PRODUCT) for a, b in ((x, y), (y, x))]
    )
    scaled = passes.seconds[0] * ROWS / FAISS_QUERIES
    print(f"two faiss passes, scaled from {FAISS_QUERIES:,} queries: {scaled:.0f} s ({scaled / ours.seconds:.1f}x)")
    print(f"{check_sample(faiss, x, y, folder / 'pairs.tsv')} of {2 * CHECKED_ROWS} sampled sentences agree with faiss")

    x, y = x[:COMPARED_ROWS], y[:COMPARED_ROWS]
    small, peer = Timed(lambda: xlfast.mine(x, y)), Timed(lambda: faiss_pairs(faiss, x, y))
    pairs = set(zip(small.result.sources, small.result.targets, strict=True))
    print(f"{COMPARED_ROWS:,} a side: {small.seconds[0]:.2f} s, and {peer.seconds[0]:.2f} s with faiss", end="; ")
    print(f"{len(pairs):,} pairs, of which {len(pairs ^ peer.result)} differ")


def split(folder):
    def measure(label, **options):
        before = time.process_time()
        timed = Timed(lambda: xlfast.mine(folder / "x-part.npy", folder / "y-part.npy", **options))
        times = f"{timed.seconds[0]:.2f} s, {time.process_time() - before:.1f} core-seconds in this process"
        results.append(timed.result)
        same = all(map(np.array_equal, timed.result, results[0]))
        print(f"{label}: {times}, {timed.peak_bytes / 2**20:.0f}M added, same {same}", flush=True)

    results = []
    xlfast.mine(np.eye(2), np.eye(2))  # Imports are not timed.
    measure(f"memory={BUDGET}", memory=BUDGET)
    measure("one process")
    started = time.perf_counter()
    with connect() as cluster:
        cluster.submit(int).result()
        print(f"starting {cluster.workers} Ray workers: {time.perf_counter() - started:.2f} s")
        measure("Ray", ray=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    steps = {"write": write, "faiss": beside_faiss, "split": split}
    parser.add_argument("step", choices=steps)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    steps[arguments.step](arguments.folder)
