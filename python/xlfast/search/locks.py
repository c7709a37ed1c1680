"""A lock for many readers or one writer."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class SharedLock:
    """A waiting writer holds up new readers, so that a stream of them cannot starve it. It is not re-entrant."""

    def __init__(self) -> None:
        self._entrance = threading.Lock()
        self._reader_left = threading.Condition()
        self._readers: set[object] = set()

    def read(self, work: Callable[..., T], *arguments: Any) -> T:
        """Call `work` as a reader. A context manager would take as long as a small search."""
        reader = object()
        try:
            with self._entrance:
                self._readers.add(reader)
            return work(*arguments)
        finally:
            self._readers.discard(reader)
            if self._entrance.locked():
                with self._reader_left:
                    self._reader_left.notify()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._entrance:
            with self._reader_left:
                self._reader_left.wait_for(lambda: not self._readers)
            yield
