"""A cache that is read at the speed of a plain dict."""

from collections.abc import Callable

CAPACITY = 400_000


class Memo(dict[str, str]):
    """Maps each key to `compute(key)`. It starts again when full, so its memory is bounded."""

    def __init__(self, compute: Callable[[str], str]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> str:
        if len(self) >= CAPACITY:
            self.clear()
        value = self[key] = self._compute(key)
        return value
