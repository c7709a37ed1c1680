"""Time the search on data that defeats the int8 screen, beside NumPy's float32 brute force."""

import sys
from pathlib import Path

import numpy as np

import xlfast
from xlfast.bench.timing import Timed

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import shapes

ROWS, WIDTH, K = 6000, 300, 10


def seconds(function, *arguments):
    return min(Timed(lambda: function(*arguments), repeats=3).seconds)


def brute_force(x, y):
    return np.argpartition(x @ y.T, -K, axis=1)[:, -K:]


def main():
    print("| Data | `topk` | `topk_both` | `csls` | One NumPy pass |\n" + "|---" * 5 + "|")
    for shape in (shapes.tight, shapes.tight_clusters, shapes.duplicates, shapes.zero_rows, shapes.hubs):
        x, y = shapes.pair(ROWS, ROWS, WIDTH, shape)
        times = [seconds(function, x, y) for function in (xlfast.topk, xlfast.topk_both, xlfast.csls, brute_force)]
        print(f"| {shape.__name__} | " + " | ".join(f"{time:.2f} s" for time in times) + " |", flush=True)


if __name__ == "__main__":
    main()
