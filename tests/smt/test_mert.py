from itertools import combinations, pairwise

import numpy as np
import pytest

from decoding import model_of, random_entries, random_lines, table_of
from xlfast import _decoder
from xlfast.backends import using
from xlfast.errors import InputError
from xlfast.evaluation.bleu import bleu
from xlfast.smt.decoder import NARROW, Decoder, NBest
from xlfast.smt.mert import Pool
from xlfast.smt.weights import Weights

START = Weights((0.2,))


def random_lists(seed, sentences=12, size=8):
    random = np.random.default_rng(seed)
    references = [f"a {line}" for line in random_lines(random, "abc", sentences, longest=12)]
    features = random.normal(size=(sentences * size, 6)).astype(np.float32)
    features[:, 2:4] = features[:, 2:4].round()  # Counts give parallel lines.
    features[:, 5] = -100 * (features[:, 5] > 1)  # A few copy an unknown word.
    texts = random_lines(random, "abcd", len(features), longest=14)
    return references, NBest(texts, np.arange(sentences).repeat(size), features, features[:, 0])


def choices(nbest, vector):
    scores = (nbest.features @ vector).reshape(nbest.sentences[-1] + 1, -1)
    return [nbest.texts[row * scores.shape[1] + best] for row, best in enumerate(scores.argmax(axis=1))]


def filled(references, nbest):
    pool = Pool(references)
    assert pool.add(nbest) == len(nbest.texts)
    assert pool.add(nbest) == 0
    return pool


@pytest.mark.parametrize("seed", range(8))
def test_pool_bleu_is_sacrebleu(seed):
    references, nbest = random_lists(seed, sentences=3 + seed)
    expected = bleu(choices(nbest, START.vector()), references, tokenize="none")
    assert filled(references, nbest).bleu(START) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(8))
def test_no_step_along_an_axis_beats_the_result(seed):
    references, nbest = random_lists(seed)
    pool = _decoder.Pool(references, 6)
    pool.add(nbest.texts, nbest.sentences, nbest.features, 1)
    tuned = np.array(pool.optimise([-2] * 5 + [1], [2] * 5 + [1], [START.vector()], seed % 3, seed, 1))
    assert pool.bleu(tuned) > pool.bleu(START.vector())
    assert abs(tuned).max() < 2
    heights = nbest.features @ tuned
    for axis in np.eye(6)[:-1]:
        slopes = nbest.features @ axis
        pairs = (pair for start in range(0, len(slopes), 8) for pair in combinations(range(start, start + 8), 2))
        crossings = ((heights[i] - heights[j]) / (slopes[j] - slopes[i]) for i, j in pairs if slopes[i] != slopes[j])
        ends = -2 - tuned @ axis, 2 - tuned @ axis
        for low, high in pairwise(sorted({*ends, *(step for step in crossings if ends[0] < step < ends[1])})):
            assert pool.bleu(tuned + (low + high) / 2 * axis) <= pool.bleu(tuned) + 1e-3


@pytest.mark.parametrize("seed", range(4))
def test_tuned_weights_are_normalised_and_stay_near(seed):
    pool = filled(*random_lists(seed))
    tuned = pool.optimise(START)
    assert pool.bleu(tuned) > pool.bleu(START)
    assert (abs(tuned.vector()[:-1]).sum(), tuned.unknown) == (pytest.approx(1), START.unknown)
    assert tuned.word_penalty < 0 < min(tuned.language_model, tuned.distortion)


def test_restarts_help_and_threads_change_nothing():
    pool = filled(*random_lists(0, sentences=40, size=30))
    with using(threads=1):
        expected = pool.optimise(START, seed=3)
    with using(threads=3):
        assert pool.optimise(START, seed=3) == expected
    assert pool.bleu(expected) > pool.bleu(pool.optimise(START, restarts=0, directions=0))


def test_tuning_recovers_hidden_weights(tmp_path):
    random = np.random.default_rng(0)
    table = table_of(tmp_path / "table", random_entries(random, 60))
    model = model_of(tmp_path, random_lines(random, "tuvw", 200))
    lines = random_lines(random, "abc", 60, longest=10)
    references = Decoder(table, model, Weights((1.0, -0.3), 0.2, 0.1, -0.4, 0.6)).translate(lines)
    pool, weights = Pool(references), Weights.default(table)
    before = bleu(Decoder(table, model).translate(lines), references)
    for _ in range(6):
        pool.add(Decoder(table, model, weights, NARROW).nbest(lines, 50))
        weights = pool.optimise(weights, restarts=5)
    assert before < 50 < 90 < bleu(Decoder(table, model, weights).translate(lines), references)


def test_mismatches_are_refused():
    references, nbest = random_lists(0)
    with pytest.raises(InputError, match="the pool is empty"):
        Pool(references).bleu(START)
    with pytest.raises(InputError, match="the pool's 11 sentences"):
        Pool(references[1:]).add(nbest)
    with pytest.raises(InputError, match="6 features, but there are 7 weights"):
        filled(references, nbest).optimise(Weights((0.2, 0.2)))
