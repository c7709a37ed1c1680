"""A discriminator learns to tell mapped source vectors from target vectors, and the map learns to fool it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfast.backends import thread_count
from xlfast.dense import Floats
from xlfast.errors import DeviceError, InputError, MissingExtraError
from xlfast.mapping.adversarial.rules import Rules

try:
    import torch
    from torch import Tensor
except ImportError as error:
    raise MissingExtraError('adversarial training needs torch: pip install ".[muse]"') from error

from xlfast.mapping.adversarial.optimiser import Optimiser

_SLOPE = 0.2
_WIDEST_FOR_ONE_THREAD = 512
_PREDICTION_ROWS = 4096


class Game:
    """Holds the map `w` (x @ w) and the discriminator. Gradients are written out by hand, so that none is wasted.

    NumPy makes every random draw, into fixed buffers. A round is thus the same on each device, and on a GPU it is
    replayed as one CUDA graph.
    """

    def __init__(self, x: Floats, z: Floats, rules: Rules, seed: int) -> None:
        self.rules, self._seed = rules, seed
        self._device = find_device(rules.torch_device)
        self._x, self._z = self._tensor(x), self._tensor(z)
        random = np.random.default_rng([seed, 0])

        def uniform(rows: int, columns: int, inputs: int) -> Tensor:
            return self._tensor(random.uniform(-1, 1, (rows, columns)) / math.sqrt(inputs))

        shape = x.shape[1], z.shape[1]
        self._w = self._tensor(np.eye(*shape)) if rules.identity_start else uniform(*shape, shape[0])
        widths = [z.shape[1], *[rules.hidden] * rules.layers, 1]
        # Weights and activations lie in memory column by column: BLAS is a sixth faster with the batch as columns.
        self._weights = [uniform(outputs, inputs, inputs).T for inputs, outputs in pairwise(widths)]
        self._biases = [uniform(1, outputs, inputs) for inputs, outputs in pairwise(widths)]
        self.map_optimiser = Optimiser([self._w], rules.map_optimiser)
        self._optimiser = Optimiser(self._weights + self._biases, rules.discriminator_optimiser)

        steps, batch = rules.discriminator_steps, rules.batch
        self._source_rows = torch.zeros((steps + 1, batch), dtype=torch.int64, device=self._device)
        self._target_rows = torch.zeros((steps, batch), dtype=torch.int64, device=self._device)
        self._dropouts = [rules.input_dropout, *[rules.dropout] * rules.layers]
        self._masks = [
            self._tensor(np.ones((steps, 2 * batch, width))) if dropout else None
            for width, dropout in zip(widths[:-1], self._dropouts, strict=True)
        ]
        self._labels = self._tensor(np.repeat([[1 - rules.smoothing], [rules.smoothing]], batch, axis=0))
        self._ones = torch.ones_like(self._labels)
        self._loss = self._tensor(np.zeros(()))

    @property
    def w(self) -> NDArray[np.float32]:
        return _array(self._w)

    def play(self, first: int, count: int) -> float:
        """Play rounds `first` to `first + count` of the run, and return the discriminator's mean loss."""
        self._loss.zero_()
        graph = None
        with _torch_threads(1 if self.rules.hidden <= _WIDEST_FOR_ONE_THREAD else thread_count()):
            for number in range(first, first + count):
                self._draw(np.random.default_rng([self._seed, 1, number]))
                if graph:
                    graph.replay()
                else:
                    self._round()
                    graph = self._record_round()
        loss = float(self._loss) / count
        if not (math.isfinite(loss) and self._w.isfinite().all()):
            raise InputError("adversarial training diverged: lower the learning rates, or normalise the vectors")
        return loss

    def predictions(self) -> tuple[Floats, Floats]:
        """Return, for all source and all target words, the discriminator's belief that each is a mapped source."""
        mapped = (rows @ self._w for rows in torch.split(self._x, _PREDICTION_ROWS))
        source, target = (
            _array(torch.cat([self._forward(rows)[-1].sigmoid() for rows in blocks])).ravel()
            for blocks in (mapped, torch.split(self._z, _PREDICTION_ROWS))
        )
        return source, target

    def state(self) -> dict[str, NDArray[Any]]:
        """Return a copy of all that training changes, but for the map's rate."""
        optimisers = self._optimisers().items()
        return {f"{part}:{name}": _array(value) for part, held in optimisers for name, value in held.state().items()}

    def restore(self, state: dict[str, Any]) -> None:
        """Take back what `state()` returned; other entries are ignored."""
        for part, optimiser in self._optimisers().items():
            labels = [label for label in state if label.startswith(f"{part}:")]
            optimiser.restore({label.partition(":")[2]: torch.tensor(state[label]) for label in labels})

    def _optimisers(self) -> dict[str, Optimiser]:
        return {"map": self.map_optimiser, "discriminator": self._optimiser}

    def _draw(self, random: np.random.Generator) -> None:
        for rows, table in ((self._source_rows, self._x), (self._target_rows, self._z)):
            words = min(self.rules.frequent or len(table), len(table))
            rows.copy_(torch.from_numpy(random.integers(words, size=tuple(rows.shape))))
        for mask, dropout in zip(self._masks, self._dropouts, strict=True):
            if mask is not None:
                kept = random.integers(1 << 16, size=tuple(mask.shape), dtype=np.uint16) >= round(dropout * (1 << 16))
                mask.copy_(torch.from_numpy(kept)).div_(1 - dropout)

    def _record_round(self) -> "torch.cuda.CUDAGraph | None":
        if self._device.type != "cuda" or not (self.map_optimiser.is_plain and self._optimiser.is_plain):
            return None
        graph = torch.cuda.CUDAGraph()  # type: ignore[no-untyped-call, unused-ignore]
        with torch.cuda.device(self._device), torch.cuda.graph(graph):
            self._round()
        return graph

    def _round(self) -> None:
        sources = self._x[self._source_rows]
        mapped = sources @ self._w
        batches = torch.cat([mapped[:-1], self._z[self._target_rows]], dim=1)
        logits = torch.stack([self._train_discriminator(batch, step) for step, batch in enumerate(batches)])
        self._loss += torch.nn.functional.binary_cross_entropy_with_logits(logits, self._labels.expand_as(logits))
        self._train_map(sources[-1], mapped[-1])

    def _train_discriminator(self, batch: Tensor, step: int) -> Tensor:
        *activations, logits = self._forward(batch, step)
        errors = (logits.sigmoid() - self._labels) / len(batch)
        for layer in reversed(range(len(self._weights))):
            earlier = self._backward(errors, layer, activations[layer], step) if layer else errors
            self._optimiser.descend(self._weights[layer], activations[layer], errors)
            self._optimiser.descend(self._biases[layer], self._ones, errors)
            errors = earlier
        self._optimiser.step()
        for parameter in self._optimiser.parameters if self.rules.clip else ():
            parameter.clamp_(-self.rules.clip, self.rules.clip)
        return logits

    def _train_map(self, sources: Tensor, mapped: Tensor) -> None:
        """The target half of the batch has no gradient for the map, so it only counts in the mean."""
        *activations, logits = self._forward(mapped)
        errors = (logits.sigmoid() - self.rules.smoothing) * (self.rules.loss_weight / (2 * len(mapped)))
        for layer in reversed(range(len(self._weights))):
            errors = self._backward(errors, layer, activations[layer])
        self.map_optimiser.descend(self._w, sources, errors)
        self.map_optimiser.step()
        if beta := self.rules.orthogonality:
            self._w.copy_(torch.addmm(self._w, self._w @ self._w.T, self._w, beta=1 + beta, alpha=-beta))

    def _forward(self, values: Tensor, step: int | None = None) -> list[Tensor]:
        """Return each layer's input and then the logits, with the dropout of `step` if there is one."""
        activations = []
        for layer, (weight, bias) in enumerate(zip(self._weights, self._biases, strict=True)):
            if layer:
                values = torch.nn.functional.leaky_relu_(values, _SLOPE)
            activations.append(self._drop(values, layer, step))
            values = torch.addmm(bias.T, weight.T, activations[-1].T).T
        return [*activations, values]

    def _backward(self, errors: Tensor, layer: int, activation: Tensor, step: int | None = None) -> Tensor:
        """Carry the loss's gradient from the output of `layer` to the output of the one before."""
        errors = self._drop((self._weights[layer] @ errors.T).T, layer, step)
        return torch.ops.aten.leaky_relu_backward(errors, activation, _SLOPE, True) if layer else errors

    def _drop(self, values: Tensor, layer: int, step: int | None) -> Tensor:
        mask = self._masks[layer]
        return values if mask is None or step is None else values * mask[step]

    def _tensor(self, values: Floats) -> Tensor:
        return torch.from_numpy(np.require(values, np.float32, ["C", "W"])).to(self._device)


def _array(tensor: Tensor) -> NDArray[Any]:
    return tensor.to("cpu", copy=True).numpy()


def find_device(name: str) -> torch.device:
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    if name != "cpu" and (f"{name}:0" if name == "cuda" else name) not in gpus:
        cause = f"it sees {', '.join(gpus) or 'no GPU or driver'}" if torch.version.cuda else "this is its CPU build"
        raise DeviceError(f"torch cannot train on {name!r}: {cause}")
    return torch.device(name)


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
