"""Private folders and files for unfinished work. What a killed process leaves, a later one clears away."""

import errno
import fcntl
import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

StrPath = str | os.PathLike[str]

# Subfolders in which a result's files wait. OLD is renamed REPLACED once all the earlier files are in it.
OLD, NEW, REPLACED = "old", "new", "replaced"

_PREFIX, _SUFFIX = ".xlfast-", ".partial"
# Some cluster file systems show a lock only on its own machine, so each machine judges only its own folders.
_LOCK = f".in-use-on-{quote(os.uname().nodename, safe='')}"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_BUFFER_BYTES = 1 << 16


class _NamingFile(io.FileIO):
    """Names itself when a write fails, so that the user learns which disk is full."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            error.filename = self.name
            raise


def open_to_write(path: StrPath, mode: str = "xb") -> BinaryIO:
    return io.BufferedWriter(_NamingFile(os.fspath(path), mode), _BUFFER_BYTES)


@contextmanager
def scratch_file(parent: StrPath | None = None) -> Iterator[BinaryIO]:
    """Yield a file with no name, to write and read back. It lies in `parent`, or else in the temporary folder."""
    with tempfile.TemporaryFile(buffering=0, dir=parent) as unnamed:
        raw = _NamingFile(unnamed.fileno(), "r+b", closefd=False)
        raw.name = os.fspath(parent or tempfile.gettempdir())
        with io.BufferedRandom(raw, _BUFFER_BYTES) as file:
            yield file


def _discard(folder: Path) -> None:
    """Delete a scratch folder. If it stopped while replacing a result, first make one of the two results whole."""
    with suppress(OSError):
        for path in list((folder / (NEW if (folder / REPLACED).exists() else OLD)).glob("*")):
            if not os.path.lexists(folder.parent / path.name):
                path.rename(folder.parent / path.name)
        shutil.rmtree(folder, ignore_errors=True)


def scratch_folders_in(parent: Path) -> list[Path]:
    return list(parent.glob(f"{_PREFIX}*{_SUFFIX}"))


def clear_abandoned(parent: Path) -> None:
    """Discard this user's scratch folders whose process has ended."""
    for folder in scratch_folders_in(parent):
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid() and not folder.is_symlink():
                with (folder / _LOCK).open("r+b") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _discard(folder)


# Listing a folder for each of many outputs would take quadratic time.
_clear_once = lru_cache(maxsize=1024)(clear_abandoned)


@contextmanager
def scratch_folder(parent: StrPath | None = None, *, shown: StrPath | None = None) -> Iterator[Path]:
    """Yield a new folder in `parent`, or else in the temporary folder, and delete it afterwards.

    An error about its files names `shown`, or else the parent.
    """
    parent, folder = Path(parent or tempfile.gettempdir()), None
    try:
        _clear_once(parent.absolute())
        folder = Path(tempfile.mkdtemp(_SUFFIX, _PREFIX, parent.absolute()))
        with (folder / ".unlocked").open("xb") as lock:
            with suppress(OSError):  # Where there are no locks, no other process ever clears this folder.
                fcntl.flock(lock, fcntl.LOCK_EX)
                Path(lock.name).replace(folder / _LOCK)
            yield folder
    except OSError as error:
        is_inside = str(error.filename).startswith(str(folder)) if error.filename else error.errno in _NO_ROOM
        if folder is None or is_inside:
            raise OSError(error.errno, error.strerror, os.fspath(shown or parent)) from None
        raise
    finally:
        if folder is not None:
            _discard(folder)
