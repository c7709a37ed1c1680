"""One model under OpenNMT-py's trainer. Import this inside `runtime.opennmt`."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from onmt import Trainer
from onmt.utils.loss import LossCompute
from onmt.utils.optimizers import Optimizer
from torch import Tensor, nn

from xlfast.dense import Floats
from xlfast.errors import DeviceError, InputError
from xlfast.io.archive import Arrays
from xlfast.nmt import network
from xlfast.nmt.agreement import induce_pairs
from xlfast.nmt.batches import Batch
from xlfast.nmt.runtime import seed_torch
from xlfast.nmt.settings import Settings
from xlfast.nmt.shortcuts import BlockedLoss, MaskPool, pool_dropout
from xlfast.nmt.swapping import Swapper
from xlfast.nmt.tables import PADDING, Rows

_MOMENTS = ("step", "exp_avg", "exp_avg_sq")
_OUT_OF_MEMORY = "the GPU ran out of memory; halve --batch-tokens and double --accumulate"
_LEAST_LOSS_SCALE = 2**-10
_EPSILON = 1e-9


class _Optimiser(Optimizer):  # type: ignore[misc]
    """OpenNMT-py's optimiser, with our schedule, torch's fused Adam, and a term added to each update's loss."""

    extra_loss: Callable[[], Tensor] | None = None

    def configure(self, model: Any, settings: Settings, damping: float) -> torch.optim.Optimizer:
        of_tokens = dict.fromkeys([*network.tables_of(model), model.generator.bias])
        others = [weight for weight in model.parameters() if weight not in of_tokens]
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in others if weight.dim() > 1], "weight_decay": settings.weight_decay},
            {"params": [weight for weight in others if weight.dim() == 1]},
            {"params": list(of_tokens), "eps": _EPSILON + damping},
        ]
        adam = torch.optim.AdamW(groups, betas=(0.9, settings.beta2), eps=_EPSILON, weight_decay=0, fused=True)
        self._optimizer, self._learning_rate, self._learning_rate_decay_fn = adam, 1, settings.learning_rate
        return adam

    def step(self) -> None:
        # OpenNMT-py steps even after a batch that did not fit, which fails an assertion in torch's loss scaler.
        if any(weight.grad is None for group in self._optimizer.param_groups for weight in group["params"]):
            raise DeviceError(_OUT_OF_MEMORY)
        if self.extra_loss:
            self.backward(self.extra_loss())
        super().step()

    @property
    def is_stuck(self) -> bool:
        """Mixed precision skips an update that overflows and halves its scale, so the weights stay finite for ever."""
        return bool(self.amp and self._scaler.get_scale() < _LEAST_LOSS_SCALE)


class _Reporter:
    """Takes the place of OpenNMT-py's log of progress."""

    def __init__(self, on_update: Callable[[], object]) -> None:
        self._on_update = on_update

    def report_training(self, step: int, steps: int, rate: float, patience: None, statistics: Any, **_: Any) -> Any:
        self._on_update()
        return statistics

    def report_step(self, *_: Any, **__: Any) -> None:
        pass


def _disagreement(tables: Sequence[Tensor], pairs: Tensor, weight: float) -> Tensor:
    source, target = (table.index_select(0, rows) for table, rows in zip(tables, pairs.T, strict=True))
    return weight * (1 - torch.cosine_similarity(source, target)).mean()


class Learner:
    """Trains in stretches. A stretch depends only on `state()` before it, so a resumed run equals an unbroken one."""

    def __init__(
        self,
        model: Any,
        settings: Settings,
        pretrained: Sequence[Rows],
        device: torch.device,
        on_update: Callable[[], object],
    ) -> None:
        self.model, self._settings, self._device = model.to(device), settings, device
        for table, rows in zip(network.tables_of(model), pretrained if settings.freeze else [], strict=False):
            # Adam leaves a row exactly as it is while its gradient has always been zero.
            positions = torch.from_numpy(rows.positions).to(device)
            table.register_hook(lambda gradient, positions=positions: gradient.index_fill(0, positions, 0))  # type: ignore[no-untyped-call]
        self._optimiser = _Optimiser.from_opt(model, network.options(settings, device))
        self._adam = self._optimiser.configure(model, settings, settings.damping if pretrained else 0)
        self._masks = MaskPool()

        def loss(smoothing: float) -> Any:
            criterion = nn.CrossEntropyLoss(ignore_index=PADDING, reduction="sum", label_smoothing=smoothing)
            return LossCompute(criterion, model.generator)

        train_loss = loss(settings.label_smoothing)
        if device.type == "cpu":
            pool_dropout(model, self._masks)
            train_loss = BlockedLoss(model.generator, settings.label_smoothing)
        self._trainer = Trainer(
            model,
            train_loss,
            loss(0.0),
            scoring_preparator=SimpleNamespace(transform=None),
            train_scorers={},
            valid_scorers={},
            optim=self._optimiser,
            report_manager=_Reporter(on_update),
            norm_method="tokens",
            accum_count=[settings.accumulate],
        )

    @property
    def step(self) -> int:
        """The number of updates made."""
        return int(self._optimiser.training_step) - 1

    def tables(self) -> list[Floats]:
        return [table.detach().cpu().numpy() for table in network.tables_of(self.model)]

    def _on_device(self, batches: Iterable[Batch]) -> Iterator[dict[str, Tensor]]:
        return ({name: torch.from_numpy(ids).to(self._device) for name, ids in batch.items()} for batch in batches)

    def train(self, batches: Iterator[Batch], steps: int) -> tuple[float, int]:
        """Make `steps` updates, and return their mean loss and their number of target tokens."""
        settings = self._settings
        seed_torch(settings.seed, self.step)
        self._masks.renew()
        if settings.joint or settings.swap:
            source, target = self.tables()
            pairs = induce_pairs(source, target)
            if settings.joint:
                held = torch.from_numpy(pairs).to(self._device)
                self._optimiser.extra_loss = partial(_disagreement, network.tables_of(self.model), held, settings.joint)
            if settings.swap:
                batches = map(Swapper(source, target, pairs, settings.swap, [settings.seed, self.step]), batches)
        count = steps * settings.accumulate
        totals = self._trainer.train(self._on_device(islice(batches, count)), train_steps=0)
        if totals.n_batchs < count:  # OpenNMT-py skips a batch that does not fit.
            raise DeviceError(_OUT_OF_MEMORY)
        if self._optimiser.is_stuck or not all(weight.isfinite().all() for weight in self.model.parameters()):
            raise InputError(f"training diverged before update {self.step}; lower --rate")
        return totals.loss / totals.n_words, totals.n_words

    def validate(self, batches: Iterable[Batch]) -> tuple[float, float]:
        """Return the perplexity, and the share of tokens predicted rightly."""
        totals = self._trainer.validate(self._on_device(batches))
        return math.exp(min(totals.xent(), 100)), totals.n_correct / totals.n_words

    def state(self) -> Arrays:
        arrays: Arrays = {f"weights/{name}": array for name, array in network.weights_of(self.model).items()}
        for number, moments in self._adam.state_dict()["state"].items():
            arrays |= {f"{name}/{number}": moments[name].cpu().numpy() for name in _MOMENTS}
        return arrays | {"updates": np.array(self.step)}

    def restore(self, arrays: Arrays) -> None:
        network.load_weights(self.model, {name: arrays[f"weights/{name}"] for name in self.model.state_dict()})
        adam = self._adam.state_dict()
        for number in range(len(list(self.model.parameters()))):
            adam["state"][number] = {name: torch.from_numpy(arrays[f"{name}/{number}"]) for name in _MOMENTS}
        upcoming = int(arrays["updates"]) + 1
        self._optimiser.load_state_dict({"training_step": upcoming, "decay_step": upcoming, "optimizer": adam})
