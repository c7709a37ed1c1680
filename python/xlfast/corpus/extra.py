"""The libraries of the `text` extra, imported on first use."""

from importlib import import_module
from typing import Any

from xlfast.errors import MissingExtraError


def require(module: str) -> Any:
    """Import and return `module`, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(f'this needs {error.name}, which comes with: pip install ".[text]"') from error
