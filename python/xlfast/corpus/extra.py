"""The libraries of the extras, imported on first use."""

from importlib import import_module
from typing import Any

from xlfast.errors import MissingExtraError


def require(module: str, extra: str = "text") -> Any:
    """Import and return `module`, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(f'this needs {error.name}, which comes with: pip install ".[{extra}]"') from error
