"""Which lines, or pairs of lines, are dropped, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

from xlfast.errors import InputError

MAX_TOKEN_CHARACTERS = 1000


@dataclass(frozen=True)
class Limits:
    """Bounds on the tokens of a line, and on the ratio of a pair's lengths. A line that meets a bound stays."""

    min_tokens: int = 1
    max_tokens: int = 60
    ratio: float = 9

    def __post_init__(self) -> None:
        if not 0 <= self.min_tokens <= self.max_tokens:
            raise InputError(f"no line can have at least {self.min_tokens} and at most {self.max_tokens} tokens")
        if not self.ratio >= 1:
            raise InputError(f"the length ratio must be at least 1, not {self.ratio}")

    def fault(self, sides: Sequence[bytes]) -> str | None:
        """Return the first reason to drop these tokenised lines, or None."""
        lengths = [side.count(b" ") + 1 if side else 0 for side in sides]
        shortest, longest = min(lengths), max(lengths)
        if shortest < self.min_tokens:
            return "too short" if shortest else "empty"
        if longest > self.max_tokens:
            return "too long"
        if longest > self.ratio * max(shortest, 1):
            return "length ratio"
        for side in sides:
            if len(side) > MAX_TOKEN_CHARACTERS and max(map(len, side.decode().split(" "))) > MAX_TOKEN_CHARACTERS:
                return "overlong token"
        return None
