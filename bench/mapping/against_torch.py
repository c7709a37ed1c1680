"""Time one step of rcsls and of contrastive beside the same step in torch, and check that they agree."""

import time
from collections.abc import Callable

import numpy as np
import torch
from common import pair_parser, print_header, print_row

import xlfast
from xlfast.io import read_dictionary
from xlfast.mapping.methods import contrastive, rcsls
from xlfast.mapping.solvers import multi_step, procrustes
from xlfast.normalisation import normalise

BLOCK = 1024


@torch.no_grad()
def nearest(queries: torch.Tensor, table: torch.Tensor, k: int, partners: torch.Tensor | None = None) -> torch.Tensor:
    found = []
    for start in range(0, len(queries), BLOCK):
        scores = queries[start : start + BLOCK] @ table.T
        if partners is not None:
            own = partners[start : start + BLOCK]
            listed = (own < len(table)).nonzero().ravel()
            scores[listed, own[listed]] = -torch.inf
        found.append(scores.topk(k).indices)
    return torch.cat(found)


def torch_rcsls(x, z, pairs, w, settings):
    w = w.clone().requires_grad_()
    mapped = x @ w
    sources, targets = mapped[pairs[:, 0]], z[pairs[:, 1]]
    forward = z[nearest(sources, z[: settings.candidates], settings.neighbourhood)].mean(1)
    backward = mapped[nearest(targets, mapped[: settings.candidates], settings.neighbourhood)].mean(1)
    loss = (sources * (forward - 2 * targets) + backward * targets).sum(1).mean()
    loss.backward()
    return loss.item(), w.grad


def torch_contrastive(x, z, pairs, maps, settings):
    a, b = (w.clone().requires_grad_() for w in maps)
    x, z = (rows / rows.norm(dim=1, keepdim=True).detach() for rows in (x @ a, z @ b))
    sources, targets = x[pairs[:, 0]], z[pairs[:, 1]]
    scores = [(sources * targets).sum(1, keepdim=True)]
    for queries, table, partners in ((sources, z, pairs[:, 1]), (targets, x, pairs[:, 0])):
        rows = nearest(queries, table[: settings.candidates], settings.negatives, partners)
        scores.append((torch.nn.functional.embedding(rows, table) @ queries[:, :, None])[:, :, 0])
    loss = (torch.cat(scores, 1).logsumexp(1) - scores[0].ravel()).mean()
    loss.backward()
    return loss.item(), a.grad


def fastest(step: Callable, repeats: int) -> tuple[float, tuple]:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = step()
        times.append(time.perf_counter() - started)
    return min(times), result


def compare(name: str, our_step: Callable, torch_step: Callable, repeats: int) -> None:
    ours, (loss, gradient) = fastest(our_step, repeats)
    theirs, (torch_loss, torch_gradient) = fastest(torch_step, repeats)
    gradient = gradient[0] if isinstance(gradient, tuple) else gradient
    error = np.linalg.norm(gradient - torch_gradient.numpy()) / np.linalg.norm(gradient)
    print_row(
        name,
        f"{ours:.2f} s",
        f"{theirs:.2f} s",
        f"{theirs / ours:.1f}x",
        f"{abs(loss - torch_loss):.0e}",
        f"{error:.0e}",
    )


def main() -> None:
    parser = pair_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    source, target = xlfast.load(arguments.source), xlfast.load(arguments.target)
    pairs = read_dictionary(arguments.train).match(source, target).pairs
    x, z = normalise(source.vectors, ["unit"]), normalise(target.vectors, ["unit"])
    tensors = [torch.from_numpy(array) for array in (x, z, pairs)]
    w, maps = procrustes(x, z, pairs), multi_step(x, z, pairs)
    torch_w, *torch_maps = (torch.tensor(array, dtype=torch.float32) for array in (w, *maps))
    relaxed, negatives = rcsls.Settings(), contrastive.Settings().for_dictionary(len(pairs))

    print_header("Step", "xlfast", "torch", "Ratio", "Difference in loss", "In gradient, relative")
    compare(
        "rcsls",
        lambda: rcsls.loss_and_gradient(x, z, pairs, w, relaxed),
        lambda: torch_rcsls(*tensors, torch_w, relaxed),
        arguments.repeats,
    )
    compare(
        "contrastive",
        lambda: contrastive.loss_and_gradients(x, z, pairs, maps, negatives),
        lambda: torch_contrastive(*tensors, torch_maps, negatives),
        arguments.repeats,
    )


if __name__ == "__main__":
    main()
