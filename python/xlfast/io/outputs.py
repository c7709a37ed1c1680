"""Atomic output: a file or a set of files appears whole, or not at all."""

import bz2
import errno
import gzip
import lzma
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, cast

from xlfast.errors import InputError
from xlfast.io.inputs import StrPath
from xlfast.io.scratch import NEW, OLD, REPLACED, clear_abandoned, open_to_write, scratch_folder

# Digits barely compress further at higher levels, which take several times as long.
GZIP_LEVEL = 1
XZ_PRESET = 1

_renamed_later: ContextVar[ExitStack | None] = ContextVar("renamed_later", default=None)


def check_outputs(inputs: Iterable[StrPath | None], outputs: Iterable[StrPath | None]) -> None:
    """Refuse an output that would replace an input or another output. Devices such as /dev/null may be shared."""
    read = {os.path.realpath(path) for path in filter(None, inputs) if path != "-"}
    written = set()
    for path in filter(None, outputs):
        if Path(path).is_char_device():
            continue
        real = os.path.realpath(path)
        if real in read:
            raise InputError(f"{path} is named twice: the output would replace the input; choose another path")
        if real in written:
            raise InputError(f"{path} is named twice: each output needs a path of its own")
        written.add(real)


def without_compression_suffix(path: StrPath) -> Path:
    return Path(path).with_suffix("") if Path(path).suffix in (".gz", ".xz", ".bz2") else Path(path)


def _is_stream(path: Path) -> bool:
    return bool(re.match(r"/dev/(std|fd/)|/proc/\w+/fd/", str(path))) or (path.exists() and not path.is_file())


@contextmanager
def _replacing(path: StrPath) -> Iterator[Path]:
    final = Path(os.path.realpath(path))
    with scratch_folder(final.parent, shown=path) as folder:
        partial = folder / "output.partial"
        yield partial
        if final.exists():
            shutil.copymode(final, partial)
        partial.replace(final)


@contextmanager
def raw_output(path: StrPath) -> Iterator[BinaryIO]:
    """Do as `atomic_output`, but never compress."""
    if path == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if _is_stream(Path(path)):
        with open_to_write(path, "ab") as file:
            yield file
        return
    with ExitStack() as renaming:
        with open_to_write(renaming.enter_context(_replacing(path))) as file:
            yield file
        if (later := _renamed_later.get()) is not None:
            later.enter_context(renaming.pop_all())


@contextmanager
def outputs_together() -> Iterator[ExitStack]:
    """Yield a stack for outputs that belong together. None takes its place until all are finished."""
    with ExitStack() as renaming, ExitStack() as stack:
        yield stack
        token = _renamed_later.set(renaming)
        try:
            stack.close()
        finally:
            _renamed_later.reset(token)


@contextmanager
def atomic_output(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block ends without an error.

    A name ending in .gz, .xz or .bz2 is compressed. Pipes, devices and "-" (standard output) are written directly.
    """
    with raw_output(path) as file, ExitStack() as stack:
        if Path(path).suffix == ".gz":
            file = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0)))
        elif Path(path).suffix == ".xz":
            file = cast(BinaryIO, stack.enter_context(lzma.LZMAFile(file, "wb", preset=XZ_PRESET)))
        elif Path(path).suffix == ".bz2":
            file = cast(BinaryIO, stack.enter_context(bz2.BZ2File(file, "wb")))
        yield file


def compressed(piece: bytes | memoryview, path: StrPath) -> bytes | memoryview:
    """Compress one piece of a `raw_output` as its name asks. Threads can each compress their own pieces."""
    if Path(path).suffix == ".gz":
        return gzip.compress(piece, GZIP_LEVEL, mtime=0)
    if Path(path).suffix == ".bz2" and len(piece):  # An empty stream lacks the mark by which bzip2 is told.
        return bz2.compress(piece)
    return lzma.compress(piece, preset=XZ_PRESET) if Path(path).suffix == ".xz" else piece


def _swap_in(work: Path, folder: Path, stale: Iterable[str]) -> None:
    """Move all the old files out before any new one comes in, so that even a kill leaves no mixture of the two."""
    new, old = work / NEW, work / OLD
    names = sorted(path.name for path in new.iterdir())
    for name in names:
        if (folder / name).is_dir() and not (new / name).is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(folder / name))
        if (folder / name).is_file():
            shutil.copymode(folder / name, new / name)
    leaving = {*names, *(name for name in stale if not (folder / name).is_dir())}
    moves = [(folder / name, old / name) for name in sorted(leaving) if os.path.lexists(folder / name)]
    moves += [(old, work / REPLACED), *((new / name, folder / name) for name in names)]
    with ExitStack() as undo:
        for origin, destination in moves:
            undo.callback(_move_back, origin, destination)
            origin.rename(destination)
        undo.pop_all()


def _move_back(origin: Path, destination: Path) -> None:
    if not os.path.lexists(origin):
        destination.rename(origin)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def atomic_folder(folder: StrPath, *, replaces: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty folder whose files all move into `folder` once the block ends without an error.

    `folder` is created if need be, on entry, so a bad path fails before the work. Files named in `replaces` belong
    to an earlier result, and go even if the new one lacks them. Other files are left alone.
    """
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(folder))
    with ExitStack() as stack:
        for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
            stack.callback(_remove_if_empty, missing)
        folder.mkdir(parents=True, exist_ok=True)
        clear_abandoned(folder)
        work = stack.enter_context(scratch_folder(folder))
        (work / NEW).mkdir()
        (work / OLD).mkdir()
        yield work / NEW
        _swap_in(work, folder, replaces)
