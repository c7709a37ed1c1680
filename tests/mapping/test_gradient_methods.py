"""The hand-written gradients of rcsls, contrastive and muse, against autograd in float64."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn import functional

from mapping_cases import problem_of
from xlfast.mapping.adversarial.game import Game
from xlfast.mapping.adversarial.rules import Rate, Rules, parse_optimiser
from xlfast.mapping.methods import contrastive, rcsls
from xlfast.mapping.solvers import multi_step, procrustes
from xlfast.synthetic import make_pair

PROBLEM = problem_of(make_pair(300, 12, target_width=10, noise=0.8), 280)
# Words with several translations, and words beyond the candidates.
PAIRS = np.concatenate([PROBLEM.pairs[::4], [[0, 5], [0, 9], [7, 5]]])
X, Z = torch.tensor(PROBLEM.x).double(), torch.tensor(PROBLEM.z).double()


def parameter(values):
    return torch.tensor(np.float64(values), requires_grad=True)


def test_rcsls():
    w = procrustes(PROBLEM.x, PROBLEM.z, PAIRS)
    loss, gradient = rcsls.loss_and_gradient(PROBLEM.x, PROBLEM.z, PAIRS, w, rcsls.Settings(candidates=200))
    plain_w = parameter(w)
    scores = X @ plain_w @ Z.T
    left, right = torch.tensor(PAIRS.T)
    neighbourhoods = scores[left, :200].topk(10).values.mean(1) + scores.T[right, :200].topk(10).values.mean(1)
    plain = (neighbourhoods - 2 * scores[left, right]).mean()
    plain.backward()
    assert loss == pytest.approx(plain.item(), abs=1e-6)
    assert_allclose(gradient, plain_w.grad, atol=1e-6)


def test_rcsls_undoes_a_step_that_raises_the_loss():
    history = rcsls.fit(PROBLEM, rcsls.Settings(rate=1e4, weight_decay=1e-2, spectral=True)).history
    objectives = [record["objective"] for record in history]
    assert objectives == sorted(objectives)
    assert history[-1]["rate"] < 1e4


def test_contrastive():
    maps = multi_step(PROBLEM.x, PROBLEM.z, PAIRS)
    settings = contrastive.Settings(negatives=7, candidates=200)
    loss, gradients = contrastive.loss_and_gradients(PROBLEM.x, PROBLEM.z, PAIRS, maps, settings)
    a, b = map(parameter, maps)
    x, z = (rows / rows.norm(dim=1, keepdim=True).detach() for rows in (X @ a, Z @ b))
    scores = x @ z.T

    def negatives(row, partner):
        return row[:200][torch.arange(200) != partner].topk(7).values

    plain = sum(
        torch.cat([scores[i, j, None], negatives(scores[i], j), negatives(scores[:, j], i)]).logsumexp(0) - scores[i, j]
        for i, j in PAIRS.tolist()
    ) / len(PAIRS)
    plain.backward()
    assert loss == pytest.approx(plain.item(), abs=1e-5)
    assert_allclose(gradients[0], a.grad, atol=1e-6)
    assert_allclose(gradients[1], b.grad, atol=1e-6)


@pytest.mark.parametrize("optimiser", ["sgd,lr=5e-1", "sgd,lr=0.5,momentum=0.9", "adam,lr=0.01,eps=1e-4"])
def test_adversarial_rounds(optimiser):
    rules = Rules(
        hidden=16, batch=8, dropout=0.2, clip=0.25, loss_weight=2, orthogonality=0.05, discriminator_steps=2,
        map_optimiser=optimiser, discriminator_optimiser=optimiser,
    )  # fmt: skip
    game = Game(PROBLEM.x, PROBLEM.z, rules, seed=0)
    w = parameter(game.w)
    weights, biases = [parameter(p.numpy()) for p in game._weights], [parameter(p.numpy()) for p in game._biases]
    name, arguments = parse_optimiser(optimiser)
    map_optimiser, judge_optimiser = (getattr(torch.optim, name)(p, **arguments) for p in ([w], weights + biases))
    labels = torch.tensor([0.9] * 8 + [0.1] * 8).double()

    def descend(optimiser, values, labels, masks, weight=1):
        for layer in range(3):
            values = (functional.leaky_relu(values, 0.2) if layer else values) * masks[layer] @ weights[layer] + biases[
                layer
            ]
        loss = functional.binary_cross_entropy(values.sigmoid().ravel(), labels)
        optimiser.zero_grad()
        (weight * loss).backward()
        optimiser.step()
        return loss.item()

    for number in range(3):
        found_loss = game.play(number, 1)
        losses = []
        for step in range(2):
            batch = torch.cat([X[game._source_rows[step]] @ w.detach(), Z[game._target_rows[step]]])
            losses.append(descend(judge_optimiser, batch, labels, [mask[step] for mask in game._masks]))
            for values in weights + biases:
                values.data.clamp_(-0.25, 0.25)
        descend(map_optimiser, torch.cat([X[game._source_rows[2]] @ w, Z[:8]]), 1 - labels, [1, 1, 1], weight=2)
        w.data = 1.05 * w.data - 0.05 * w.data @ w.data.T @ w.data
        assert found_loss == pytest.approx(np.mean(losses), abs=1e-5)
    assert_allclose(game.w, w.data, atol=1e-5)
    assert_allclose(game._weights[0], weights[0].data, atol=1e-5)
    assert game._masks[1].mean() == pytest.approx(1, abs=0.1)


def test_the_first_miss_does_not_shrink_the_rate():
    first = Rate(0.1).decayed(Rules()).after_miss(Rules())
    assert first.value == pytest.approx(0.098)
    assert first.decayed(Rules()).after_miss(Rules()).value == pytest.approx(0.098 * 0.98 * 0.5)
