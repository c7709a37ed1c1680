"""Progress bars: silent in library calls unless the caller turns them on, as the command line does."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_shown: ContextVar[bool] = ContextVar("xlfast_progress", default=False)


@contextmanager
def show_progress(shown: bool = True) -> Iterator[None]:
    """Draw progress bars on standard error, if it is a terminal, for calls made inside the block."""
    token = _shown.set(shown and sys.stderr.isatty())
    try:
        yield
    finally:
        _shown.reset(token)


@contextmanager
def stage(label: str, *, total: int | None = None, unit: str = "step") -> Iterator[Callable[..., None]]:
    """Yield `advance(steps=1, **figures)` for one stage of work; `figures` are shown beside the bar."""
    if not _shown.get():
        yield lambda steps=1, **figures: None
        return
    from tqdm import tqdm

    with tqdm(desc=label, total=total, unit=unit, unit_scale=unit != "step", leave=False) as bar:

        def advance(steps: int = 1, **figures: object) -> None:
            if figures:
                bar.set_postfix(figures, refresh=False)
            bar.update(steps)

        yield advance
