"""Running sweeps tile by tile, in this process or on Ray, and resuming them."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xlfast import backends
from xlfast.errors import InputError, XlfastError
from xlfast.io import StrPath
from xlfast.io.locks import locked
from xlfast.io.scratch import scratch_folder
from xlfast.progress import stage
from xlfast.scale.cluster import RayAddress, connect
from xlfast.scale.keys import Keys
from xlfast.scale.lists import Lists
from xlfast.scale.matrices import slices
from xlfast.scale.record import LISTS_PREFIX, LOCK_FILE, Record, remove_shards
from xlfast.scale.split import affordable_threads, diagonals, least_bytes, megabytes, parse_size, tile_bytes, tile_shape
from xlfast.scale.tiles import BadRowError, Sweep, search_tile

if TYPE_CHECKING:
    from xlfast.scale.executors import Cluster

WORKER_MEMORY = 2 << 30
# Small enough tiles that any file fits and a killed job loses little, and large enough to cost little speed.
TILE_MEMORY = 4 << 30

_Place = tuple[int, int]


@dataclass(frozen=True)
class Resources:
    """Where a job runs. docs/scale.md describes the fields."""

    memory: int | str | None = None
    ray: RayAddress = None
    work: StrPath | None = None
    device: str = "auto"

    @property
    def is_split(self) -> bool:
        return bool(self.memory is not None or self.ray or self.work)

    @contextmanager
    def resumable_beside(self, output: StrPath) -> Iterator["Resources"]:
        """Give a split job with no work folder one beside its output, which goes once the output is written."""
        is_stream = output == "-" or (Path(output).exists() and not Path(output).is_file())
        if self.work or not self.is_split or is_stream:
            yield self
            return
        folder = Path(f"{Path(output).resolve()}.shards")
        try:
            yield replace(self, work=folder)
        except BadRowError:
            remove_shards(folder)  # The input has to change, so they can never be used.
            raise
        if folder.is_dir():
            remove_shards(folder)


@dataclass(frozen=True)
class Job:
    """Runs the sweeps of one search. Its lists can be read until the job ends."""

    device: str
    threads: int
    budget: int
    cluster: "Cluster | None"
    folder: Path | None
    record: Record | None

    def _plan(self, name: str, sweep: Sweep) -> tuple[tuple[int, int], int]:
        """Return the shape of the tiles, which a resumed sweep keeps, and the threads that fit beside one."""
        budget = max(self.budget, least_bytes(sweep, 1))
        threads = affordable_threads(sweep, budget, self.threads)
        if not self.record or name not in self.record.shapes:
            shape = tile_shape(sweep, budget, threads, self.cluster.workers if self.cluster else 1)
            if self.record:
                self.record.begin(name, shape)
            return shape, threads
        rows, columns = self.record.shapes[name]
        for fewer in range(threads, 0, -1):
            if (lacking := tile_bytes(sweep, (rows, columns), fewer) - budget) <= 0:
                return (rows, columns), fewer
        raise InputError(
            f"the shards in {self.folder} need {megabytes(lacking)} more memory; raise --memory, or delete it"
        )

    def _searched(
        self, tiles: Iterable[tuple[_Place, Sweep]], threads: int
    ) -> Iterator[tuple[_Place, tuple[Keys, Keys]]]:
        """Yield each tile's lists as it ends."""
        if self.cluster is None:
            yield from ((place, search_tile(tile, self.device, threads)) for place, tile in tiles)
            return
        waiting = iter(tiles)
        running: dict[Future[tuple[Keys, Keys]], _Place] = {}
        while True:
            # Each worker finds its next tile queued.
            for place, tile in islice(waiting, 2 * self.cluster.workers - len(running)):
                running[self.cluster.submit(search_tile, tile.portable(), self.device, threads)] = place
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()

    def run(self, name: str, sweep: Sweep) -> tuple[Lists, Lists]:
        """Return the lists of both sides. Neither side may be empty."""
        shape, threads = self._plan(name, sweep)
        rows, columns = slices(len(sweep.x), shape[0]), slices(len(sweep.y), shape[1])
        prefixes = [self.folder and self.folder / f"{LISTS_PREFIX}{name}-{side}" for side in "xy"]
        forward = Lists(rows, len(columns), sweep.forward_k, prefixes[0])
        backward = Lists(columns, len(rows), sweep.backward_k, prefixes[1])
        finished = forward.merged & backward.merged.T
        due = (place for place in diagonals(*finished.shape) if not finished[place])
        tiles = (((i, j), sweep.tile(rows[i], columns[j])) for i, j in due)
        with stage("searching", total=finished.size, unit="shard") as advance:
            advance(int(finished.sum()))
            try:
                for (i, j), found in self._searched(tiles, threads):
                    sweep.x.require_unchanged()
                    sweep.y.require_unchanged()
                    forward.merge(i, j, found[0])
                    backward.merge(j, i, found[1])
                    advance()
            except BrokenExecutor as error:
                raise XlfastError(f"{error}; if it ran out of memory, lower --memory") from None
        return forward, backward


def _budget(resources: Resources, sweep: Sweep, held: int) -> int:
    """Return the bytes for one tile."""
    if resources.memory is None:
        # A large k must not be refused, nor cost threads, when nobody has set a limit.
        threads = 1 if resources.ray else backends.thread_count()
        return max(WORKER_MEMORY if resources.ray else TILE_MEMORY, 2 * least_bytes(sweep, threads))
    memory = parse_size(resources.memory)
    held = 0 if resources.ray else held
    if memory < (least := held + least_bytes(sweep, 1)):
        raise InputError(
            f"this job needs {megabytes(least)} of memory at least, and has {memory:,} bytes; raise --memory"
        )
    return memory - held


@contextmanager
def started(resources: Resources, sweep: Sweep, held: int, **settings: Any) -> Iterator[Job]:
    """Yield a job whose largest sweep is `sweep`, and whose caller holds `held` bytes meanwhile.

    Shards are reused only if the sweep and `settings`, which must determine any later sweeps, are the same.
    """
    budget, device = _budget(resources, sweep, held), resources.device
    with ExitStack() as stack:
        folder = record = cluster = None
        if resources.ray:
            reserved = None if resources.memory is None else budget
            cluster = stack.enter_context(connect(resources.ray, device=device, memory=reserved))
            device = cluster.device
        else:
            backends.resolve_device(device)
        if resources.work:
            folder = Path(resources.work)
            stack.enter_context(locked(folder / LOCK_FILE, f"another job is running in {folder}"))
            contents = {"the first input": sweep.x.digest(), "the second input": sweep.y.digest()}
            lengths = {"k": [sweep.forward_k, sweep.backward_k], "metric": "cosine" if sweep.cosine else "ip"}
            record = Record(folder, contents | lengths | {"settings": settings})
        elif resources.is_split:
            folder = stack.enter_context(scratch_folder())
        yield Job(device, cluster.threads if cluster else backends.thread_count(), budget, cluster, folder, record)
