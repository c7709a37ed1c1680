import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mapping_cases import problem_of, rotation_between
from reference import top_means
from xlfast.errors import InputError
from xlfast.mapping import self_learning
from xlfast.mapping.self_learning import Schedule, self_learn
from xlfast.search import Induction
from xlfast.synthetic import make_pair

PROBLEM = problem_of(make_pair(400, 20), 25)


def plain_loop(x, z, pairs, cutoff, patience):
    objectives, record, last_gain = [], -100, 0
    while len(objectives) + 1 - last_gain <= patience:
        scores = x[:cutoff] @ rotation_between(x[pairs[:, 0]], z[pairs[:, 1]]) @ z[:cutoff].T
        forward, backward = (
            (scores - top_means(scores.T, 10) / 2).argmax(1),
            (scores.T - top_means(scores, 10) / 2).argmax(1),
        )
        rows = np.arange(cutoff)
        pairs = np.concatenate([np.column_stack([rows, forward]), np.column_stack([backward, rows])])
        objectives.append((scores.max(0).mean() + scores.max(1).mean()) / 2)
        if objectives[-1] - record >= 1e-6:
            record, last_gain = objectives[-1], len(objectives)
    return pairs, objectives


def test_matches_the_plain_loop_and_skips_what_repeats(monkeypatch):
    searches = []
    induce = self_learning.induce
    monkeypatch.setattr(self_learning, "induce", lambda *given, **named: searches.append(1) or induce(*given, **named))
    learned = self_learn(PROBLEM.x, PROBLEM.z, PROBLEM.pairs, Schedule(cutoff=300, keep=1))
    pairs, objectives = plain_loop(PROBLEM.x, PROBLEM.z, PROBLEM.pairs, 300, 50)
    assert_array_equal(learned.pairs, pairs)
    assert_allclose([record["objective"] for record in learned.history], objectives, atol=1e-5)
    assert len(searches) < len(objectives) - 40


def test_without_progress_the_schedule_takes_51_iterations_at_each_keep(monkeypatch):
    monkeypatch.setattr(self_learning, "induce", lambda *_, **__: Induction(PROBLEM.pairs, 0.5))
    history = self_learn(PROBLEM.x, PROBLEM.z, PROBLEM.pairs, Schedule()).history
    assert [record["keep"] for record in history] == [keep for keep in (0.1, 0.2, 0.4, 0.8, 1) for _ in range(51)]


def test_iteration_cap():
    assert len(self_learn(PROBLEM.x, PROBLEM.z, PROBLEM.pairs, Schedule(max_iterations=3)).history) == 3


@pytest.mark.parametrize("bad", [{"keep": 0}, {"multiplier": 1}, {"threshold": 0}, {"threshold": float("nan")}])
def test_schedules_that_never_stop_are_refused(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Schedule(**bad)
