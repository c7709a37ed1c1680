"""A method's settings are a frozen dataclass; this builds one from the user's names and values, and checks it."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from xlfast.errors import InputError

T = TypeVar("T")

_RANGES: dict[str, Callable[[float], bool]] = {
    "at least 0": lambda value: value >= 0,
    "above 0": lambda value: value > 0,
    "above 1": lambda value: value > 1,
    "in (0, 1]": lambda value: 0 < value <= 1,
    "in [0, 1)": lambda value: 0 <= value < 1,
    "in [0, 0.5)": lambda value: 0 <= value < 0.5,
}
_KINDS: dict[type, tuple[type, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
}


def require(settings: object, allowed: str, *names: str) -> None:
    """Refuse `settings` unless each named field is finite and in the range that `allowed` describes."""
    for name in names:
        value = getattr(settings, name)
        if not (math.isfinite(value) and _RANGES[allowed](value)):
            raise InputError(f"{name} must be {allowed}, not {value}")


def build_settings(kind: type[T], given: Mapping[str, object], *, method: str) -> T:
    """Return `kind` with the `given` fields set. Values may be text, as on the command line."""
    types = get_type_hints(kind)
    values = {}
    for spelled, value in given.items():
        name = spelled.replace("-", "_")
        if name not in types:
            raise InputError(f"method {method} has no setting {spelled!r}; it has {', '.join(types) or 'none'}")
        values[name] = _convert(name, value, types[name])
    return kind(**values)


def _convert(name: str, value: Any, wanted: Any) -> object:
    if get_origin(wanted) is Literal:
        if value not in get_args(wanted):
            raise InputError(f"{name} must be one of {', '.join(get_args(wanted))}, not {value!r}")
        return value
    accepted, description = _KINDS[wanted]
    if isinstance(value, accepted):
        return wanted(value)
    if isinstance(value, str):
        try:
            return {"true": True, "false": False}[value.lower()] if wanted is bool else wanted(value)
        except (KeyError, ValueError):
            pass
    raise InputError(f"{name} must be {description}, not {value!r}")
