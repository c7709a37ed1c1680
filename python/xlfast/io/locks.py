"""Keeping a second run out of a folder."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from xlfast.errors import InputError


@contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Hold the lock file `path`, or fail with `refusal`. The lock ends with its process, however that ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(refusal) from None
        except OSError:  # Some cluster file systems have no locks, and a run must still be possible there.
            pass
        yield


def locked_for_training(folder: Path) -> AbstractContextManager[None]:
    return locked(
        folder / ".training.lock", f"another run is training in {folder}; wait for it, or choose another --out"
    )
