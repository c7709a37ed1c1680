import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference
import shapes
import xlfast
from xlfast import _kernels, backends

FLAT = ["ip", "cosine", "l2"]


def index_of(y, metric, **options):
    index = xlfast.Index(y.shape[1], metric, **options)
    index.add(y)
    return index


def squared_distances(x, y):
    return np.array([((y - row) ** 2).sum(axis=1) for row in np.asarray(x, np.float64)])


def assert_exact(found, x, y, metric, k):
    if metric == "l2":
        distances = squared_distances(x, y)
        assert_allclose(found.scores, np.sort(distances, axis=1)[:, :k], rtol=1e-5, atol=0)
        assert_allclose(found.scores, np.take_along_axis(distances, found.indices, axis=1), rtol=1e-5, atol=0)
        assert (np.diff(np.sort(found.indices, axis=1), axis=1) > 0).all()
    else:
        sides = map(reference.unit, (x, y)) if metric == "cosine" else (x, y)
        reference.assert_top(found, reference.dot(*sides), k)


@pytest.fixture
def use(monkeypatch):
    def use(screening="WHEN_FASTER", kernel=None, threads=3):
        engine = _kernels.Engine(kernel or backends.kernel_name(), threads, getattr(_kernels.Screening, screening))
        monkeypatch.setattr(backends, "cpu_engine", lambda: engine)
        return engine

    return use


@pytest.mark.parametrize("metric", FLAT)
@pytest.mark.parametrize("shape", shapes.SHAPES)
def test_the_screen_and_brute_force_give_the_same_exact_bits(use, metric, shape):
    random = np.random.default_rng(shapes.SHAPES.index(shape))
    n, m, dim, k = (int(random.integers(*ends)) for ends in ((1, 40), (300, 1500), (3, 200), (1, 30)))
    x, y = shapes.pair(n, m, dim, shape)
    y *= random.uniform(0.5, 1, (m, 1)).astype(np.float32) ** (shape is not shapes.duplicates)
    use("NEVER")
    expected = index_of(y, metric).search(x, k)
    assert_exact(expected, x, y, metric, k)
    for kernel in set(_kernels.kernel_names()) - backends.UNPROVEN:
        use("ALWAYS", kernel)
        assert_array_equal(index_of(y, metric).search(x, k), expected)


@pytest.mark.parametrize("metric", FLAT)
@pytest.mark.parametrize("shape", [shapes.clustered, shapes.duplicates, shapes.tight_clusters])
def test_few_queries_split_the_table_and_get_what_many_do(use, metric, shape):
    x, y = shapes.pair(200, 6001, 523, shape)
    use(threads=3)
    index = index_of(y, metric)
    many = index.search(x, 7)
    assert_exact(xlfast.Neighbours(many.scores[:2], many.indices[:2]), x[:2], y, metric, 7)
    for n in (1, 2, 3, 32):
        assert_array_equal(index.search(x[:n], 7), (many.scores[:n], many.indices[:n]))


@pytest.mark.parametrize("metric", FLAT)
@pytest.mark.parametrize("case", ["sorted", "outlier", "lengths", "offset", "short queries"])
def test_awkward_tables_added_in_pieces_are_still_screened(use, metric, case):
    x, y = shapes.pair(100, 20_000, 64, shapes.isotropic)
    if case == "sorted":
        y = y[np.argsort(y @ x[0])]
    elif case == "outlier":
        y[::5000] *= 1e4
    elif case == "lengths":
        y *= np.random.default_rng(0).lognormal(0, 0.5, (len(y), 1)).astype(np.float32)
    else:
        x, y = (x + 0.3) * (0.01 if case == "short queries" else 1), y + 0.3
    engine = use()
    index = xlfast.Index(64, metric)
    for piece in np.array_split(y, 45):
        index.add(piece)
    found = index.search(x, 10)
    assert engine.redone <= 2
    use("NEVER")
    assert_array_equal(found, index.search(x, 10))


@pytest.mark.parametrize("offsets", [[1e3], [1e6], [-1e4, 1e4]])
def test_distances_far_from_the_origin(offsets):
    random = np.random.default_rng(0)
    y = (random.standard_normal((3000, 32)) + random.choice(offsets, (3000, 1))).astype(np.float32)
    found = index_of(y, "l2").search(y[:40], 5)
    assert_exact(found, y[:40], y, "l2", 5)
    assert_array_equal(found.indices[:, 0], np.arange(40))
    assert not np.signbit(found.scores).any()


@pytest.mark.parametrize("metric", FLAT)
@pytest.mark.parametrize(("x_size", "y_size"), [(1e-25, 1), (1e-19, 1e-19), (1e17, 1e17), (1e17, 1e-30), (1, 1e8)])
def test_extreme_lengths(use, metric, x_size, y_size):
    x, y = shapes.pair(9, 700, 40, shapes.hubs)
    found = []
    for screening in ("ALWAYS", "NEVER"):
        use(screening)
        found.append(index_of(y * y_size, metric).search(x * x_size, 5))
    assert_array_equal(*found)


@pytest.mark.parametrize("metric", FLAT)
def test_searches_between_small_adds(use, metric):
    use("ALWAYS")
    x, y = shapes.pair(5, 400, 24, shapes.drifting)
    index = xlfast.Index(24, metric)
    for piece in np.split(y, np.sort(np.random.default_rng(0).integers(1, 400, 120))):
        index.add(piece)
        k = min(4, index.ntotal)
        assert_exact(index.search(x, k), x, y[: index.ntotal], metric, k)


@pytest.mark.parametrize("metric", ["ip", "l2"])
def test_calls_padding_and_tie_order_match_faiss(metric):
    faiss = pytest.importorskip("faiss")
    random = np.random.default_rng(0)
    x, y = (random.integers(-2, 3, (rows, 6)).astype(np.float32) for rows in (30, 50))
    ours, theirs = xlfast.Index(6, metric), (faiss.IndexFlatIP if metric == "ip" else faiss.IndexFlatL2)(6)

    def compare(call, *arguments):
        found, expected = (getattr(index, call)(*arguments) for index in (ours, theirs))
        for pair in zip(found, expected, strict=True) if call == "search" else [(found, expected)]:
            assert_array_equal(*pair, strict=True)
        assert (ours.d, ours.ntotal, ours.is_trained) == (theirs.d, theirs.ntotal, theirs.is_trained)

    compare("search", x, 3)
    compare("train", y)
    compare("add", y)
    for k in (1, 50, 60):
        compare("search", x, k)
    compare("search", x[:0], 3)
    compare("assign", x, 1)
    compare("remove_ids", np.array([3, 3, 40, 99]))
    compare("search", x, 50)
    compare("reconstruct", 3)
    compare("reconstruct_n", 5, 7)
    compare("reconstruct_batch", [9, 2])
    compare("reset")
    compare("search", x, 2)


def test_ties_for_the_last_place_go_to_the_earliest():
    y = np.ones((3000, 16), np.float32)
    assert index_of(y, "l2").assign(y[:1], 3).tolist() == [[0, 1, 2]]
    assert index_of(y, "ip").assign(y[:1], 3).tolist() == [[2, 1, 0]]


def test_csls_takes_neighbourhoods_from_the_queries_until_it_is_trained():
    x, y = shapes.pair(300, 900, 32, shapes.hubs)
    expected = reference.csls(x, y, 4)
    index = index_of(3 * y, "csls", neighbourhood=4)
    reference.assert_top(index.search(x, 5), expected, 5)
    index.remove_ids(np.arange(500, 900))
    index.train(2 * x)
    index.add(y[500:])
    index.add(y[:1])
    index.remove_ids([900])
    reference.assert_top(index.search(x[:2], 5), expected[:2], 5)
    index.reset()
    index.add(y)
    reference.assert_top(index.search(x[7:], 5), expected[7:], 5)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda index: pickle.loads(pickle.dumps(index))])
def test_an_index_owns_its_vectors_and_its_copies_are_independent(duplicate):
    x, y = shapes.pair(10, 600, 16)
    given = y[:400].copy()
    index = index_of(given, "cosine")
    given[:] = 0
    index.add(y[400:500])
    other = duplicate(index)
    assert_exact(other.search(x, 3), x, y[:500], "cosine", 3)
    other.add(y[500:])
    index.add(-y[500:])
    assert_exact(other.search(x, 3), x, y, "cosine", 3)
    assert_exact(index.search(x, 3), x, np.vstack([y[:500], -y[500:]]), "cosine", 3)


def test_searches_beside_adds_see_whole_adds():
    x, y = shapes.pair(8, 8000, 32)
    index = index_of(y[:500], "ip")
    answers = [xlfast.topk(x, y[:end], 5).indices.tolist() for end in range(500, 8001, 500)]
    with ThreadPoolExecutor(4) as pool:
        searches = pool.map(lambda _: index.assign(x, 5).tolist(), range(300))
        for piece in np.split(y[500:], 15):
            index.add(piece)
        assert all(found in answers for found in searches)
    assert index.assign(x, 5).tolist() == answers[-1]


def test_an_interrupted_add_changes_nothing(monkeypatch):
    x, y = shapes.pair(10, 900, 16)
    index = index_of(y[:600], "ip")
    extend = _kernels.Engine.extend

    def interrupted(*arguments):
        extend(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(_kernels.Engine, "extend", interrupted)
        index.add(x)
    assert_exact(index.search(x, 3), x, y[:600], "ip", 3)
    index.add(y[600:])
    assert_exact(index.search(x, 3), x, y, "ip", 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: xlfast.Index(0), "dim must be at least 1"),
        (lambda index: xlfast.Index(10**6), "dim must be at most"),
        (lambda index: xlfast.Index(4, "l1"), "unknown metric 'l1'"),
        (lambda index: index.add(np.ones((2, 3))), "width 4"),
        (lambda index: index.add([[1, 2, 3, 4], [1, np.nan, 0, 0]]), "row 1"),
        (lambda index: index.search(np.ones(4), 1), "shape"),
        (lambda index: index.search(np.ones((1, 4)), 0), "k must be at least 1"),
        (lambda index: index.search(np.ones((1, 4)), 10**30), "k must be at most"),
        (lambda index: index.reconstruct(-1), "no vector -1"),
        (lambda index: index.reconstruct_n(2, 3), "reach past"),
        (lambda index: index.remove_ids([0.5]), "vector numbers"),
    ],
)
def test_refusals(call, message):
    index = index_of(np.eye(4), "ip")
    with pytest.raises(xlfast.InputError, match=message):
        call(index)
    assert index.ntotal == 4
