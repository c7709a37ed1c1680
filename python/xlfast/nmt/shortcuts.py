"""Faster forms of dropout and of the output loss, which take half of a small model's time on a CPU."""

from typing import Any

import torch
from onmt.utils import Statistics
from torch import Tensor, nn

from xlfast.nmt.tables import PADDING

_MASK_OFFSETS = 1 << 18
_LOGITS_AT_ONCE = 1 << 20


class MaskPool:
    """Dropout masks as windows on one long random mask: drawing costs far more than multiplying."""

    def __init__(self) -> None:
        self._masks: dict[float, Tensor] = {}

    def renew(self) -> None:
        self._masks.clear()

    def window(self, share: float, size: int) -> Tensor:
        mask = self._masks.get(share)
        if mask is None or len(mask) < size + _MASK_OFFSETS:
            mask = self._masks[share] = torch.empty(size + 2 * _MASK_OFFSETS).bernoulli_(1 - share).div_(1 - share)
        start = int(torch.randint(len(mask) - size, ()))
        return mask[start : start + size]


class _PooledDropout(nn.Dropout):
    def __init__(self, share: float, pool: MaskPool) -> None:
        super().__init__(share)
        self._pool = pool

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.p):
            return values
        return values * self._pool.window(self.p, values.numel()).view(values.shape)


def pool_dropout(model: nn.Module, pool: MaskPool) -> None:
    """Make every dropout layer of `model` take its masks from `pool`."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Dropout):
                setattr(module, name, _PooledDropout(child.p, pool))


class _SmoothedCrossEntropy(torch.autograd.Function):
    """The summed loss of the logits `states @ weight.T`, with its gradients, a cache-sized block of rows at a time."""

    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, gold: Tensor, smoothing: float) -> Tensor:
        state_gradient, weight_gradient = torch.empty_like(states), torch.zeros_like(weight)
        gold_shares = torch.empty(len(states), 1)
        block = max(64, _LOGITS_AT_ONCE // len(weight))
        logits = torch.empty(min(block, len(states)), len(weight))
        for start in range(0, len(states), block):
            rows = slice(start, start + block)
            shares = torch.mm(states[rows], weight.T, out=logits[: len(states[rows])])
            torch.softmax(shares, 1, out=shares)
            torch.gather(shares, 1, gold[rows, None], out=gold_shares[rows])
            shares.scatter_(1, gold[rows, None], gold_shares[rows] - (1 - smoothing))
            torch.mm(shares, weight, out=state_gradient[rows])
            weight_gradient.addmm_(shares.T, states[rows])
        # Smoothing takes the same amount from every logit's gradient, so it needs no pass over them.
        mean_row = weight.mean(dim=0)
        state_gradient -= smoothing * mean_row
        weight_gradient -= smoothing / len(weight) * states.sum(dim=0)
        context.save_for_backward(state_gradient, weight_gradient)
        surprise = -gold_shares.clamp_min(torch.finfo().tiny).log().sum()
        return surprise + smoothing * (states * (weight[gold] - mean_row)).sum()

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        state_gradient, weight_gradient = context.saved_tensors
        return state_gradient.mul_(scale), weight_gradient.mul_(scale), None, None


class BlockedLoss:
    """Takes the place of OpenNMT-py's `LossCompute` in training. It skips padding, and does not count right tokens."""

    padding_idx = PADDING

    def __init__(self, generator: nn.Linear, smoothing: float) -> None:
        self._generator, self._smoothing = generator, smoothing

    def __call__(self, batch: dict[str, Tensor], output: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Any]:
        gold = batch["tgt"][:, 1:, 0].flatten()
        filled = (gold != PADDING).nonzero().flatten()
        # The bias joins the product as one more column.
        states = nn.functional.pad(output.flatten(0, 1).index_select(0, filled), (0, 1), value=1.0)
        weight = torch.cat([self._generator.weight, self._generator.bias[:, None]], dim=1)
        loss = _SmoothedCrossEntropy.apply(states, weight, gold[filled], self._smoothing)  # type: ignore[no-untyped-call]
        return loss.clone(), Statistics(loss=loss.item(), n_batchs=1, n_sents=len(output), n_words=len(filled))
