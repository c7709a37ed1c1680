"""Each retrieval rule against a plain float64 table of scores."""

from importlib import import_module

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from word_tables import SOURCE, TARGET, reference_scores
from xlfast import Embeddings, InputError, evaluate
from xlfast.evaluation import RULES, Settings, fit_temperature, retrieve


def hubby_pair(n=900, m=1100, width=16):
    """Rows of many lengths around a shifted mean, so that there are hubs, and words that no list holds."""
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((max(n, m), width)) + 0.7
    sides = [
        (rows[:size] + 0.5 * rng.standard_normal((size, width))) * rng.uniform(0.5, 2, (size, 1)) for size in (n, m)
    ]
    return [Embeddings(map(str, range(len(side))), side) for side in sides]


def expected_scores(source, target, rule, temperature):
    cosines = reference_scores(source, target, "cosine")
    if rule == "euclidean":
        return -np.linalg.norm(source.vectors[:, None].astype(np.float64) - target.vectors, axis=2)
    if rule == "softmax":
        return softmax(cosines / temperature, axis=1)
    if rule == "inverted-softmax":
        return log_softmax(cosines / temperature, axis=0)
    return reference_scores(source, target, rule)


@pytest.mark.parametrize("ranks_all", [False, True])
@pytest.mark.parametrize(
    ("rule", "temperature"),
    [("cosine", None), ("csls", None), ("euclidean", None), ("softmax", 0.05)]
    + [("inverted-softmax", temperature) for temperature in (1, 0.03, 0.004)],
)
def test_rules_match_float64(monkeypatch, rule, temperature, ranks_all):
    monkeypatch.setattr(import_module("xlfast.evaluation.softmax"), "_EXACT_PAIRS", 0)
    (source, target), queries = hubby_pair(), np.arange(0, 900, 30)
    found = retrieve(
        source, target, queries, 3, retrieval=rule, settings=Settings(temperature=temperature, ranks_all=ranks_all)
    )
    expected = expected_scores(source, target, rule, temperature)[queries]
    tolerance = 1e-5 / (temperature or 1)
    np.testing.assert_allclose(found.scores, -np.sort(-expected)[:, :3], atol=tolerance)
    np.testing.assert_allclose(found.scores, np.take_along_axis(expected, found.indices, 1), atol=tolerance)


@pytest.mark.parametrize(("m", "k"), [(1100, 1), (1100, 10), (40, 1), (40, 10), (4, 10)])
def test_inverted_neighbours_match_float64(m, k):
    source, target = hubby_pair(m=m)
    source.vectors[5] = 0
    with np.errstate(invalid="ignore"):
        cosines = np.nan_to_num(reference_scores(source, target, "cosine"))
    ranks = np.argsort(np.argsort(-cosines, axis=0), axis=0)
    queries = np.array([5, 5, *range(0, 900, 7)])
    found = retrieve(source, target, queries, k, retrieval="inverted-nn")
    expected = np.lexsort((-cosines, ranks))[queries, :k]
    np.testing.assert_array_equal(found.indices, expected)
    np.testing.assert_array_equal(-found.scores, 1 + np.take_along_axis(ranks[queries], expected, 1))


def test_the_temperature_maximises_the_likelihood_of_induced_pairs():
    source, target = hubby_pair(300, 400)
    cosines = reference_scores(source, target, "cosine")

    def loss(temperature):
        tables = (cosines, cosines.T)
        return -sum(
            log_softmax(s / temperature, axis=1)[s.argmax(axis=0), np.arange(s.shape[1])].mean() for s in tables
        )

    best = minimize_scalar(loss, bounds=(0.005, 1)).x
    assert 0.01 < best < 0.5
    assert fit_temperature(source.vectors, target.vectors) == pytest.approx(best, rel=0.01)
    assert evaluate(source, target, [("1", "1")], retrieval="softmax").temperature == pytest.approx(best, rel=0.01)


@pytest.mark.parametrize("rule", RULES)
def test_three_words_are_enough_for_every_rule(rule):
    scores = evaluate(SOURCE, TARGET, [("a", "A"), ("b", "B"), ("c", "C")], retrieval=rule)
    assert (scores.p1, scores.mrr) == (1, 1)


@pytest.mark.parametrize(("rule", "temperature"), [("softmax", 0), ("softmax", np.nan), ("csls", 0.1)])
def test_a_useless_temperature_is_refused(rule, temperature):
    with pytest.raises(InputError, match="temperature"):
        evaluate(SOURCE, TARGET, [("a", "A")], retrieval=rule, temperature=temperature)
