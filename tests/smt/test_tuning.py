import numpy as np
import pytest

from corpora import written
from decoding import model_of, random_lines
from xlfast.smt import moses
from xlfast.smt.tuning import Tuner, length_ratio


@pytest.mark.parametrize("ratio", [1.3, 1.7])
def test_the_word_penalty_is_fitted_to_a_length(tmp_path, ratio):
    random = np.random.default_rng(0)
    entries = (f"s{n} ||| x ||| 0.5\ns{n} ||| x y ||| {share}\n" for n, share in enumerate(np.geomspace(1e-4, 1, 50)))
    table = moses.read_table(written(tmp_path / "entries", "".join(entries)), tmp_path / "table")
    tuner = Tuner.untuned(table, model_of(tmp_path, random_lines(random, "xy", 300, longest=30), order=1))
    sources = [f"s{n}" for n in range(50)]
    tuner.fit_length(sources, ratio)
    assert len(" ".join(tuner.translate(sources)).split()) / 50 == pytest.approx(ratio, abs=0.021)


class FixedSurprise:
    def __init__(self, nats):
        self.nats = nats

    def score(self, lines):
        return np.array([-self.nats * len(line.split()) for line in lines])


@pytest.mark.parametrize(("length", "nats", "expected"), [(11, 3, 1.1), (30, 4, 1.25), (5, 4, 1), (9, 10, 0.9)])
def test_the_length_ratio_needs_both_estimates_to_agree(tmp_path, length, nats, expected):
    lines = [" ".join("x" * 10), " ".join("x" * length)]
    texts = [written(tmp_path / name, f"{line}\n") for name, line in zip("ab", lines, strict=True)]
    found = length_ratio(texts, [FixedSurprise(5), FixedSurprise(nats)], [[line] for line in lines])
    assert found == pytest.approx(expected)
