"""A lock for many readers or one writer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class SharedLock:
    """A waiting writer holds up new readers, so that a stream of them cannot starve it. It is not re-entrant."""

    def __init__(self) -> None:
        self._entrance = threading.Lock()
        self._reader_left = threading.Condition()
        self._readers: set[object] = set()

    @contextmanager
    def reading(self) -> Iterator[None]:
        reader = object()
        try:
            with self._entrance:
                self._readers.add(reader)
            yield
        finally:
            with self._reader_left:
                self._readers.discard(reader)
                self._reader_left.notify()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._entrance:
            with self._reader_left:
                self._reader_left.wait_for(lambda: not self._readers)
            yield
