"""The settings of adversarial training, and the schedule of the map's learning rate."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from xlfast.errors import InputError
from xlfast.mapping.settings import require

OPTIMISERS = ("Adadelta", "Adagrad", "Adam", "Adamax", "ASGD", "RMSprop", "Rprop", "SGD")


@dataclass(frozen=True)
class Rules:
    """The defaults are MUSE's."""

    epochs: int = 5
    epoch_size: int = 1_000_000
    """Words drawn from each side for the map's updates in one epoch."""
    batch: int = 32
    frequent: int = 75_000
    """Batches come from this many words of each side; 0 is all."""
    layers: int = 2
    hidden: int = 2048
    dropout: float = 0.0
    input_dropout: float = 0.1
    discriminator_steps: int = 5
    smoothing: float = 0.1
    clip: float = 0.0
    """Bounds the discriminator's parameters; 0 is off."""
    loss_weight: float = 1.0
    orthogonality: float = 0.001
    identity_start: bool = True
    map_optimiser: str = "sgd,lr=0.1"
    discriminator_optimiser: str = "sgd,lr=0.1"
    decay: float = 0.98
    shrink: float = 0.5
    min_rate: float = 1e-6
    torch_device: str = "cpu"

    def __post_init__(self) -> None:
        require(self, "above 0", "epoch_size", "batch", "hidden", "discriminator_steps", "loss_weight", "decay")
        require(self, "at least 0", "epochs", "frequent", "layers", "clip", "orthogonality", "min_rate")
        require(self, "in [0, 1)", "dropout", "input_dropout")
        require(self, "in [0, 0.5)", "smoothing")
        require(self, "in (0, 1]", "shrink")
        parse_optimiser(self.map_optimiser)
        parse_optimiser(self.discriminator_optimiser)

    @property
    def rounds(self) -> int:
        """Rounds in an epoch: each is `discriminator_steps` updates of the discriminator, then one of the map."""
        return math.ceil(self.epoch_size / self.batch)


class Rate(NamedTuple):
    """The map's learning rate under SGD, and the number of epochs so far that fell short of the best."""

    value: float
    misses: int = 0

    def decayed(self, rules: Rules) -> "Rate":
        return Rate(min(self.value, max(rules.min_rate, self.value * rules.decay)), self.misses)

    def after_miss(self, rules: Rules) -> "Rate":
        """The first miss of a run is forgiven."""
        return Rate(self.value * (rules.shrink if self.misses else 1), self.misses + 1)


def parse_optimiser(text: str) -> tuple[str, dict[str, float]]:
    """Split "name,key=value,..." into the name of a class of `torch.optim` and its arguments."""
    name, *items = text.split(",")
    names = {optimiser.lower(): optimiser for optimiser in OPTIMISERS}
    if name not in names:
        raise InputError(f"unknown optimiser {name!r}; choose from {', '.join(names)}")
    try:
        arguments = {key: float(value) for key, value in (item.split("=") for item in items)}
    except ValueError:
        raise InputError(f"optimiser {text!r} is not of the form name,key=number,...") from None
    if name == "sgd" and not arguments.get("lr", 0) > 0:
        raise InputError(f"optimiser {text!r} needs a learning rate above 0, as in sgd,lr=0.1")
    return names[name], arguments
