import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, logsumexp, softmax

import xlfast
from xlfast.embedding.phrases import PHRASE_SPACE
from xlfast.smt.induction import induce_tables, neighbours_and_log_sums, phrase_temperature
from xlfast.smt.literals import Literals
from xlfast.smt.phrase_space import PhraseSpace
from xlfast.smt.phrase_table import PhraseTable

TEMPERATURE = 0.1


def space(seed, *, words=60, phrases=90, special=()):
    random = np.random.default_rng(seed)
    drawn = ("".join(random.choice(list("abcéж😀"), random.integers(1, 9))) for _ in range(words))
    singles = list(dict.fromkeys([*special, *drawn, "ab" * 32]))
    longer = (PHRASE_SPACE.join(random.choice(singles, random.integers(2, 4))) for _ in range(phrases))
    names = list(dict.fromkeys([*singles, *longer]))
    return PhraseSpace.of(xlfast.Embeddings(names, random.standard_normal((len(names), 21))))


def cosines(source, target):
    return source.vectors.astype(np.float64) @ target.vectors.T.astype(np.float64)


def products(scores, floor):
    scores = np.maximum(scores, floor)
    return scores.max(axis=1).prod(), scores.max(axis=0).prod()


def test_both_tables_match_float64():
    first, second = space(0), space(1, words=45)
    for table in induce_tables(first, second, TEMPERATURE, candidates=7):
        source, target = table.source, table.target
        logits = cosines(source, target) / TEMPERATURE
        words = logits[: len(source.phrases.words), : len(target.phrases.words)]
        assert (table.candidates[:, :-1] == np.argsort(-logits)[:, :6]).all()
        inverse, direct, word_inverse, word_direct = (softmax(x, axis) for x in (logits, words) for axis in (0, 1))
        for (s, place), t in np.ndenumerate(table.candidates):
            own, other = (side.table.words[row].split(PHRASE_SPACE) for side, row in ((source, s), (target, t)))
            grid = np.ix_([source.table.index[w] for w in own], [target.table.index[w] for w in other])
            lexical = products(word_inverse[grid], 0.001)[0], products(word_direct[grid], 0.001)[1]
            likeness = [[Levenshtein.normalized_similarity(a, b) for b in other] for a in own]
            found = table.scores[s, place]
            np.testing.assert_allclose(found[:4], [inverse[s, t], lexical[0], direct[s, t], lexical[1]], rtol=0.01)
            np.testing.assert_allclose(found[4:], products(likeness, 0.3), rtol=1e-5)


def test_names_may_stay_and_numbers_never_change(tmp_path):
    source = space(0, special=["nation", "Kinnock", "1997", "1,5", "77"])
    target = space(1, special=["national", "Kinnock", "1997", "1998", "1.5"])
    next(induce_tables(source, target, TEMPERATURE, candidates=2)).write(tmp_path / "few")
    assert PhraseTable(tmp_path / "few").lookup("Kinnock")[-1].target == "Kinnock"

    everything = next(induce_tables(source, target, TEMPERATURE, candidates=1000))
    everything.write(tmp_path / "all")
    table = PhraseTable(tmp_path / "all")
    assert {entry.target: entry.scores[4:] for entry in table.lookup("nation")}["national"] == (0.75, 0.75)
    assert all("1997" in entry.target for entry in table.lookup("1997"))
    assert "1.5" in [entry.target for entry in table.lookup("1,5")]
    assert table.lookup("77") == []

    pairs = [pair for pair in everything.word_pairs(3) if pair[0] == "nation"]
    assert len(pairs) == 3
    assert sum(share for _, _, share in pairs) == pytest.approx(1)


def test_the_temperature_is_the_likeliest_one():
    source, target = space(0), space(1)
    similar = cosines(source, target)

    def loss(temperature):
        return sum(
            -log_softmax(table / temperature, axis=1)[table.argmax(axis=0), np.arange(table.shape[1])].mean()
            for table in (similar, similar.T)
        )

    best = minimize_scalar(loss, bounds=(0.005, 1), method="bounded").x
    assert phrase_temperature(source, target) == pytest.approx(best, rel=0.02)


def test_a_perfect_alignment_gets_a_fixed_temperature():
    with pytest.warns(xlfast.XlfastWarning, match="mutual nearest neighbours"):
        assert phrase_temperature(space(0), space(0)) == 1 / 45


def test_a_name_is_a_capitalised_word_of_like_frequency_on_both_sides():
    filler = [f"w{'x' * n}" for n in range(1000)]
    source = ["Union", *filler, "Amsterdam", "radio", "Parlement"]
    target = ["Union", *filler, "radio", "Amsterdam", "Maastricht", *filler * 3, "Parlement"]
    literals = Literals(source, target)
    assert literals.names == {"Amsterdam"}
    at, to, other = literals.classes([PHRASE_SPACE.join(["à", "Amsterdam"]), "Amsterdam", "Maastricht"])
    assert at == to != other


def test_log_sums_hold_where_near_candidates_share_the_rounding_of_a_query():
    random = np.random.default_rng(0)
    centres = random.standard_normal((4, 96))
    x, y = (centres[np.arange(count) % 4] + 0.7 * random.standard_normal((count, 96)) for count in (600, 20_000))
    x, y = ((rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32) for rows in (x, y))
    _, log_sums = neighbours_and_log_sums(x, y, 1, 33.0, "cpu")
    assert abs(log_sums[0] - logsumexp(33 * x.astype(np.float64) @ y.T, axis=1)).max() < 0.01
