"""Time reading and writing each format beside gensim, and opening a large memory-mapped table."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

import xlfast


def timed(call, *arguments, **options):
    started = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - started, result


def generated(rows: int, width: int) -> xlfast.Embeddings:
    vectors = np.random.default_rng(0).standard_normal((rows, width), np.float32) / 4
    return xlfast.Embeddings([f"word{row}" for row in range(rows)], vectors)


def gensim_seconds(path: Path, rows: int) -> tuple[float, float]:
    binary = path.suffix == ".bin"
    reading, table = timed(KeyedVectors.load_word2vec_format, path, binary=binary, limit=rows)
    return reading, timed(table.save_word2vec_format, path.with_name("gensim"), binary=binary)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=200_000)
    parser.add_argument("--peer-words", type=int, default=20_000, help="gensim's text times are scaled from this slice")
    parser.add_argument("--mapped-words", type=int, default=2_000_000)
    flags = parser.parse_args()
    table = generated(flags.words, 300)
    print("| format | read (s) | gensim | write (s) | gensim |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in (".vec", ".bin", ".pth", ".xlf"):
            path = Path(folder) / f"table{suffix}"
            writing = timed(xlfast.save, table, path)[0]
            reading, loaded = timed(xlfast.load, path)
            assert loaded.words == table.words and np.allclose(loaded.vectors[::97], table.vectors[::97], 1e-5, 0)
            peers = ["", ""]
            if rows := {".vec": min(flags.peer_words, flags.words), ".bin": flags.words}.get(suffix):
                scaled = np.array(gensim_seconds(path, rows)) * flags.words / rows
                peers = [
                    f"{peer:.2f} ({peer / ours:.1f}x)" for peer, ours in zip(scaled, (reading, writing), strict=True)
                ]
            print(f"| {suffix} | {reading:.3f} | {peers[0]} | {writing:.3f} | {peers[1]} |", flush=True)
            path.unlink()

        path = Path(folder) / "large.xlf"
        with xlfast.io.writer(path, count=flags.mapped_words) as writer:
            while writer.count < flags.mapped_words:
                rows = range(writer.count, min(writer.count + len(table), flags.mapped_words))
                writer.write(xlfast.Embeddings([f"word{row}" for row in rows], table.vectors[: len(rows)]))
        opening, large = timed(xlfast.load, path)
        print(f"{large}: opened in {opening:.3f} s, words made in {timed(lambda: large.words)[0]:.3f} s")


if __name__ == "__main__":
    main()
