import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import xlfast
from mapping_cases import problem_of
from xlfast import backends, gpu
from xlfast.mapping import checkpoints
from xlfast.mapping.checkpoints import Checkpoints
from xlfast.mapping.self_learning import Schedule, self_learn
from xlfast.synthetic import make_pair

pytestmark = pytest.mark.usefixtures("cuda")

PROBLEM = problem_of(make_pair(150, 12), 25)


@pytest.mark.parametrize(("count", "x_dim", "z_dim"), [(1, 1, 1), (70, 33, 5), (2500, 20, 70)])
def test_products_match_float64(count, x_dim, z_dim):
    engine, random = backends.engine("cuda"), np.random.default_rng(0)
    x, z, w = (random.standard_normal(shape, np.float32) for shape in [(300, x_dim), (40, z_dim), (x_dim, z_dim)])
    pairs = random.integers((300, 40), size=(count, 2))
    found = engine.pair_product(*map(engine.upload, (x, z, pairs)))
    assert_allclose(found, np.float64(x[pairs[:, 0]]).T @ z[pairs[:, 1]], atol=2e-4)
    assert_allclose(engine.multiply(engine.upload(x), engine.upload(w)), np.float64(x) @ w, atol=2e-5)
    with pytest.raises(ValueError, match="pairs of rows"):
        engine.pair_product(*map(engine.upload, (x, z, pairs + np.array([0, 40]))))


@pytest.mark.parametrize("shape", [(1, 1), (40, 40), (45, 20), (20, 45)])
@pytest.mark.parametrize("condition", [1, 1e4])
def test_the_polar_factor_matches_the_svd(shape, condition):
    engine = backends.engine("cuda")
    u, _, vt = np.linalg.svd(np.random.default_rng(0).standard_normal(shape), full_matrices=False)
    matrix = 1e6 * u * np.geomspace(1, 1 / condition, min(shape)) @ vt
    assert_allclose(engine.polar(engine.upload(np.float32(matrix))), u @ vt, atol=2e-6 + 3e-8 * condition)


def test_a_singular_product_is_left_to_the_host():
    engine = backends.engine("cuda")
    assert engine.polar(engine.upload(np.zeros((5, 5), np.float32))) is None
    x, rotations = PROBLEM.x * (np.arange(12) > 2), []
    self_learn(
        x, PROBLEM.z, PROBLEM.pairs, Schedule(max_iterations=1), device="cuda", observe=lambda _, w: rotations.append(w)
    )
    assert_allclose(rotations[0] @ rotations[0].T, np.eye(12), atol=1e-5)


@pytest.mark.parametrize(("cutoff", "memory"), [(0, None), (100, None), (100, 10_000)])
def test_the_loop_follows_the_cpu(cutoff, memory):
    schedule = Schedule(cutoff=cutoff, keep=0.5, patience=2, max_iterations=8)
    start = np.vstack([PROBLEM.pairs, [[149, 149]]])
    expected = self_learn(PROBLEM.x, PROBLEM.z, start, schedule)
    with xlfast.using(gpu_memory=memory):
        found = self_learn(PROBLEM.x, PROBLEM.z, start, schedule, device="cuda")
    assert_array_equal(found.pairs, expected.pairs)
    assert_allclose(*([step["objective"] for step in run.history] for run in (found, expected)), atol=1e-5)


def test_no_array_moves_between_iterations_and_repeats_are_skipped(monkeypatch):
    backends.engine("cuda")
    calls = []

    def count(kind, name):
        method = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *given, **named: calls.append(name) or method(*given, **named))

    count(gpu.extension().Array, "__array__")
    count(gpu.extension().Engine, "upload")
    count(gpu.extension().Engine, "induce")
    learned = self_learn(PROBLEM.x, PROBLEM.z, PROBLEM.pairs, Schedule(keep=1), device="cuda")
    assert 2 <= calls.count("induce") < len(learned.history) - 40
    assert calls[calls.index("induce") :] == ["induce"] * calls.count("induce") + ["__array__"]


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_LEAST_SECONDS_APART", 0)
    monkeypatch.setattr(checkpoints, "_LARGEST_SHARE_OF_TIME", 1e9)

    def run(iterations, path):
        schedule = Schedule(keep=0.5, max_iterations=iterations)
        return self_learn(PROBLEM.x, PROBLEM.z, PROBLEM.pairs, schedule, device="cuda", checkpoints=Checkpoints(path))

    run(2, tmp_path / "state")
    assert len(Checkpoints(tmp_path / "state").load("self-learning")["history"]) == 2
    resumed, unbroken = run(4, tmp_path / "state"), run(4, None)
    assert_array_equal(resumed.pairs, unbroken.pairs)
    assert resumed.history == unbroken.history
