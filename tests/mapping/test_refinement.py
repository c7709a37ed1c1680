import numpy as np
import pytest

from mapping_cases import cosines, problem_of
from reference import top_means
from xlfast.errors import XlfastWarning
from xlfast.mapping.refinement import DictionaryRule, MappedSpace
from xlfast.mapping.solvers import procrustes
from xlfast.synthetic import make_pair

PROBLEM = problem_of(make_pair(300, 16, noise=0.9), 100)
SPACE = MappedSpace(PROBLEM.x, PROBLEM.z, procrustes(PROBLEM.x, PROBLEM.z, PROBLEM.pairs))
COSINES = cosines(PROBLEM.x @ SPACE.w, PROBLEM.z)
SCORES = {
    "nn": lambda s: s,
    "csls_knn_5": lambda s: 2 * s - top_means(s, 5)[:, None] - top_means(s.T, 5),
    "invsm_beta_30": lambda s: np.exp(30 * s) / np.exp(30 * s).sum(axis=0),
}


def plain_candidates(similarities, rule):
    scores = SCORES[rule.retrieval](similarities)[: rule.max_rank]
    leads = np.diff(np.sort(scores)[:, -2:]).ravel()
    rows = [row for row in np.argsort(-leads) if scores[row].argmax() < rule.max_rank][: rule.max_size or None]
    return {
        (row, scores[row].argmax()) for n, row in enumerate(rows) if leads[row] > rule.threshold or n < rule.min_size
    }


@pytest.mark.parametrize("retrieval", SCORES)
@pytest.mark.parametrize("build", ["S2T", "T2S", "S2T|T2S", "S2T&T2S"])
@pytest.mark.parametrize("limits", [{}, {"max_size": 90, "threshold": 0.05}, {"min_size": 40, "threshold": 0.99}])
def test_dictionary(retrieval, build, limits):
    rule = DictionaryRule(retrieval, build, max_rank=200, **limits)
    forward, backward = plain_candidates(COSINES, rule), {(i, j) for j, i in plain_candidates(COSINES.T, rule)}
    expected = {"S2T": forward, "T2S": backward, "S2T|T2S": forward | backward, "S2T&T2S": forward & backward}[build]
    assert sorted(map(tuple, SPACE.dictionary(rule).tolist())) == sorted(expected)


def test_criterion():
    best = (2 * COSINES - top_means(COSINES.T, 10)).argmax(axis=1)
    assert SPACE.criterion() == pytest.approx(COSINES[np.arange(300), best].mean(), abs=1e-6)


def test_an_empty_dictionary_keeps_the_map():
    with pytest.warns(XlfastWarning, match="no pair to trust"):
        assert SPACE.refitted(SPACE.dictionary(DictionaryRule(threshold=9))) is SPACE
