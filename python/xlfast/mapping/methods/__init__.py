"""The mapping methods. Each is one row here and one module that defines `Settings` and `fit(problem, settings)`.

The modules load on first use, so the command line can list them without NumPy or torch.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Literal

from xlfast.errors import InputError


@dataclass(frozen=True)
class Method:
    """What must be known of a method before any vectors are read."""

    name: str
    dictionary: Literal["needed", "optional", "unused"]
    normalisation: tuple[str, ...] = ("unit", "center", "unit")
    moves_target: bool = False
    """Whether it has no form that leaves the target in place."""

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__name__}.{self.name.replace('-', '_')}")


METHODS = {
    method.name: method
    for method in (
        Method("auto", dictionary="optional"),
        Method("vecmap", dictionary="optional"),
        Method("procrustes", dictionary="needed"),
        Method("least-squares", dictionary="needed"),
        Method("rcsls", dictionary="needed", normalisation=("unit",)),
        Method("wasserstein", dictionary="unused"),
        Method("muse", dictionary="unused"),
        Method("contrastive", dictionary="optional", normalisation=("unit",), moves_target=True),
    )
}
DEFAULT_METHOD = "auto"
DEFAULT_CUTOFF = 200_000


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"unknown method {name!r}; choose from {', '.join(METHODS)}")
    return METHODS[name]
