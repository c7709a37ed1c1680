"""Applies hand-derived gradients, each given as a product of two thin matrices."""

from typing import Any

import torch
from torch import Tensor

from xlfast.errors import InputError
from xlfast.mapping.adversarial.rules import parse_optimiser


class Optimiser:
    """Plain SGD adds each product straight into its parameter, so that no gradient is ever stored.

    That halves the memory traffic of a step. Everything else goes through `torch.optim`.
    """

    def __init__(self, parameters: list[Tensor], description: str) -> None:
        name, arguments = parse_optimiser(description)
        self.parameters = parameters
        self.is_sgd = name == "SGD"
        self.is_plain = self.is_sgd and set(arguments) == {"lr"}
        self.rate = arguments.get("lr", 0.0)
        self._general: Any = None
        if not self.is_plain:
            try:
                self._general = getattr(torch.optim, name)(parameters, **arguments)
            except (TypeError, ValueError) as error:
                raise InputError(f"optimiser {description!r}: {error}") from None

    def descend(self, parameter: Tensor, inputs: Tensor, errors: Tensor) -> None:
        """Take `inputs.T @ errors` as the gradient of `parameter`, which must not be read again before `step`."""
        if self.is_plain:
            parameter.addmm_(inputs.T, errors, alpha=-self.rate)
        else:
            parameter.grad = inputs.T @ errors

    def step(self) -> None:
        if self.is_plain:
            return
        if self.is_sgd:
            self._general.param_groups[0]["lr"] = self.rate
        self._general.step()

    def state(self) -> dict[str, Tensor]:
        """Return the parameters and their running statistics, by names that `restore` takes."""
        state = {f"{number}.value": parameter for number, parameter in enumerate(self.parameters)}
        for number, statistics in ({} if self.is_plain else self._general.state_dict()["state"]).items():
            state |= {f"{number}.{name}": value for name, value in statistics.items()}
        return state

    def restore(self, state: dict[str, Tensor]) -> None:
        statistics: dict[int, dict[str, Tensor]] = {}
        for label, value in state.items():
            number, _, name = label.partition(".")
            if name == "value":
                self.parameters[int(number)].copy_(value)
            else:
                statistics.setdefault(int(number), {})[name] = value
        if statistics:
            self._general.load_state_dict(self._general.state_dict() | {"state": statistics})
