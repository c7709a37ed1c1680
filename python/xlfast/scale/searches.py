"""Top-k and CSLS over arrays and files of any size, with the answers of `xlfast.topk` and `xlfast.csls`."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from xlfast.errors import InputError
from xlfast.io import StrPath, atomic_folder, check_outputs
from xlfast.scale import correction
from xlfast.scale.cluster import RayAddress
from xlfast.scale.jobs import Resources, started
from xlfast.scale.keys import indices_of, scores_of
from xlfast.scale.lists import Lists
from xlfast.scale.matrices import Matrix, MatrixSource, open_matrix
from xlfast.scale.tiles import Sweep
from xlfast.search import Neighbours
from xlfast.search.operands import count

METRICS = ("ip", "cosine", "csls")
_RESULT_FILES = (("scores.npy", "indices.npy"), ("backward-scores.npy", "backward-indices.npy"))
_RESULT_BYTES = 12

_Blocks = Iterable[Neighbours]


def require_comparable(x: Matrix, y: Matrix) -> None:
    if x.width != y.width:
        raise InputError(f"the rows differ in width: {x.width} in {x.name}, and {y.width} in {y.name}")


def _blocks(lists: Lists) -> _Blocks:
    return (Neighbours(scores_of(keys), indices_of(keys)) for _, keys in lists)


@contextmanager
def _searched(
    x: Matrix, y: Matrix, k: int, metric: str, neighbourhood: int, both: bool, resources: Resources, returned: bool
) -> Iterator[list[tuple[tuple[int, int], _Blocks]]]:
    """Yield the shape and the blocks of the result: forward and, if `both`, backward.

    A result counts against the budget if it is to be `returned` whole. CSLS holds it whole in any case.
    """
    require_comparable(x, y)
    shapes = [(len(x), min(k, len(y))), (len(y), min(k, len(x)))][: 1 + both]
    held = _RESULT_BYTES * sum(map(math.prod, shapes)) if returned or metric == "csls" else 0
    if not len(x) or not len(y):
        yield [(shape, []) for shape in shapes]
    elif metric != "csls":
        sweep = Sweep(x, y, shapes[0][1], shapes[1][1] if both else 0, metric == "cosine")
        with started(resources, sweep, held) as job:
            yield list(zip(shapes, map(_blocks, job.run("plain", sweep)), strict=False))
    else:
        length = correction.plain_length(k, count("neighbourhood", neighbourhood))
        sweep = Sweep(x, y, min(length, len(y)), min(length, len(x)), True)
        held += (len(x) + len(y)) * correction.held_bytes(max(shape[1] for shape in shapes))
        with started(resources, sweep, held, csls=[k, int(neighbourhood)]) as job:
            forward, backward = job.run("plain", sweep)
            left = correction.PlainSide.of(x, forward, neighbourhood)
            right = correction.PlainSide.of(y, backward, neighbourhood)
            directions = zip(shapes, [("forward", left, right), ("backward", right, left)], strict=False)
            yield [(shape, [correction.corrected(job, *sides, k)]) for shape, sides in directions]


def _joined(shape: tuple[int, int], blocks: _Blocks) -> Neighbours:
    whole, start = Neighbours(np.empty(shape, np.float32), np.empty(shape, np.int64)), 0
    for block in blocks:
        rows = slice(start, start := start + len(block.scores))
        whole.scores[rows], whole.indices[rows] = block
    return whole


def _in_memory(
    x: MatrixSource, y: MatrixSource, k: int, metric: str, neighbourhood: int, both: bool, resources: Resources
) -> list[Neighbours]:
    matrices, k = (open_matrix("x", x), open_matrix("y", y)), count("k", k)
    with _searched(*matrices, k, metric, neighbourhood, both, resources, returned=True) as results:
        return [_joined(*result) for result in results]


def topk(
    x: MatrixSource,
    y: MatrixSource,
    k: int = 10,
    *,
    cosine: bool = False,
    memory: int | str | None = None,
    ray: RayAddress = None,
    work: StrPath | None = None,
    device: str = "auto",
) -> Neighbours:
    """Return `xlfast.topk(x, y, k)`, or the same by `cosine`, for arrays, memory maps or .npy files.

    `memory` bounds what the call adds to this process or, on the cluster `ray`, to each worker. With a `work`
    folder, a call that was killed resumes from its finished shards.
    """
    return _in_memory(x, y, k, "cosine" if cosine else "ip", 0, False, Resources(memory, ray, work, device))[0]


def topk_both(
    x: MatrixSource,
    y: MatrixSource,
    k: int = 10,
    *,
    cosine: bool = False,
    memory: int | str | None = None,
    ray: RayAddress = None,
    work: StrPath | None = None,
    device: str = "auto",
) -> tuple[Neighbours, Neighbours]:
    """Return `topk(x, y, k)` and `topk(y, x, k)` for about the cost of one."""
    forward, backward = _in_memory(x, y, k, "cosine" if cosine else "ip", 0, True, Resources(memory, ray, work, device))
    return forward, backward


def csls(
    x: MatrixSource,
    y: MatrixSource,
    k: int = 1,
    *,
    neighbourhood: int = 10,
    memory: int | str | None = None,
    ray: RayAddress = None,
    work: StrPath | None = None,
    device: str = "auto",
) -> tuple[Neighbours, Neighbours]:
    """Return `xlfast.csls(x, y, k)`, with the inputs and options of `topk`."""
    forward, backward = _in_memory(x, y, k, "csls", neighbourhood, True, Resources(memory, ray, work, device))
    return forward, backward


def _write(paths: list[Path], shape: tuple[int, int], blocks: _Blocks) -> None:
    with paths[0].open("wb") as scores, paths[1].open("wb") as indices:
        for file, dtype in ((scores, np.float32), (indices, np.int64)):
            header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
        for block in blocks:
            scores.write(block.scores.data)
            indices.write(block.indices.data)


def search_files(
    x: StrPath,
    y: StrPath,
    out: StrPath,
    k: int = 10,
    *,
    metric: str = "ip",
    neighbourhood: int = 10,
    both: bool = False,
    dim: int | None = None,
    fp16: bool = False,
    memory: int | str | None = None,
    ray: RayAddress = None,
    work: StrPath | None = None,
    device: str = "auto",
) -> None:
    """Write scores.npy and indices.npy, and if `both` the backward pair too, into the folder `out`.

    The inputs are .npy files, or raw float32 (or `fp16`) rows of width `dim`.
    """
    if metric not in METRICS:
        raise InputError(f"unknown metric {metric!r}; choose one of {', '.join(METRICS)}")
    all_names = [name for names in _RESULT_FILES for name in names]
    check_outputs([x, y], [Path(out) / name for name in all_names])
    matrices, k = (open_matrix("x", x, dim=dim, fp16=fp16), open_matrix("y", y, dim=dim, fp16=fp16)), count("k", k)
    with (
        Resources(memory, ray, work, device).resumable_beside(Path(out) / all_names[0]) as resources,
        atomic_folder(out, replaces=all_names) as folder,
        _searched(*matrices, k, metric, neighbourhood, both, resources, returned=False) as results,
    ):
        for names, result in zip(_RESULT_FILES, results, strict=False):
            _write([folder / name for name in names], *result)
