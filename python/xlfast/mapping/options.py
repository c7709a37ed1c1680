"""The choices that decide an alignment, checked before any vectors are read."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any

from xlfast.backends import resolve_device
from xlfast.errors import InputError
from xlfast.mapping.methods import DEFAULT_CUTOFF, DEFAULT_METHOD, find_method
from xlfast.mapping.settings import build_settings, require
from xlfast.normalisation import checked_steps


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `align`, which describes them."""

    method: str = DEFAULT_METHOD
    seed: int = 0
    spelling: bool = True
    normalise: Sequence[str] | None = None
    fixed_target: bool = False
    cutoff: int = DEFAULT_CUTOFF
    settings: Mapping[str, object] = field(default_factory=dict)
    device: str = "auto"
    encoding: str = "utf-8"

    @cached_property
    def steps(self) -> tuple[str, ...]:
        return find_method(self.method).normalisation if self.normalise is None else checked_steps(self.normalise)

    @cached_property
    def method_settings(self) -> Any:
        return build_settings(find_method(self.method).module.Settings, self.settings, method=self.method)

    def check(self, *, has_dictionary: bool) -> None:
        """Raise an `InputError` for any choice that cannot work."""
        method = find_method(self.method)
        for name in ("seed", "cutoff"):
            if not isinstance(getattr(self, name), Integral):
                raise InputError(f"{name} must be a whole number, not {getattr(self, name)!r}")
        require(self, "at least 0", "seed", "cutoff")
        if method.dictionary == "needed" and not has_dictionary:
            raise InputError(f"method {method.name} needs a dictionary")
        if method.dictionary == "unused" and has_dictionary:
            raise InputError(f"method {method.name} is unsupervised and would ignore the dictionary")
        if method.moves_target and self.fixed_target:
            raise InputError(
                f"method {method.name} trains a map for each side, so it cannot keep the target fixed; "
                "choose a one-sided method, such as rcsls or procrustes"
            )
        self.describe()

    def describe(self) -> dict[str, Any]:
        """Return every choice as plain values, with the defaults filled in."""
        return {
            "method": self.method,
            "settings": asdict(self.method_settings),
            "seed": int(self.seed),
            "spelling": bool(self.spelling),
            "normalise": list(self.steps),
            "fixed_target": bool(self.fixed_target),
            "cutoff": int(self.cutoff),
            "device": resolve_device(self.device),
        }
