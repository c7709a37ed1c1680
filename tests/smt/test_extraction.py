import re
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest

from extras import needs
from xlfast.smt import fast_align
from xlfast.smt.extraction import extract_table
from xlfast.smt.ragged import Ragged
from xlfast.smt.word_alignment import AlignedText, align_words


def aligned(pairs):
    sources, targets, links = zip(*pairs, strict=True)
    numbers = {}
    sides = [Ragged.numbered(side, numbers) for side in (sources, targets)]
    places = np.array([link for row in links for link in row], np.int32).reshape(-1, 2)
    return AlignedText(list(numbers), *sides, Ragged.sized(places, list(map(len, links))))


def random_pairs(seed, count=40):
    random = np.random.default_rng(seed)
    pairs = []
    for _ in range(count):
        source, target = (list(random.choice(list(words), random.integers(1, 10))) for words in ("abc", "xyzw"))
        near = [(i, j) for i, j in product(range(len(source)), range(len(target))) if abs(i - j) <= 2]
        pairs.append((source, target, [link for link in near if random.random() < 0.2]))
    return pairs


def spans(words):
    return [
        range(first, end) for first in range(len(words)) for end in range(first + 1, min(first + 5, len(words)) + 1)
    ]


def word_probabilities(pairs, weights):
    """Return the factor of each word of each second sentence, given its links."""
    counts, totals, partners = Counter(), Counter(), []
    for (given, predicted, links), weight in zip(pairs, weights, strict=True):
        partners.append([[given[i] for i, k in links if k == j] or [None] for j in range(len(predicted))])
        seen = [(other, word) for word, others in zip(predicted, partners[-1], strict=True) for other in others]
        seen += [(word, None) for i, word in enumerate(given) if all(i != k for k, _ in links)]
        for other, word in seen:
            counts[other, word] += weight
            totals[other] += weight
    return [
        [np.mean([counts[o, word] / totals[o] for o in others]) for word, others in zip(pair[1], row, strict=True)]
        for pair, row in zip(pairs, partners, strict=True)
    ]


def turned(pairs):
    return [(target, source, [link[::-1] for link in links]) for source, target, links in pairs]


def orientation(in_order, swapped):
    return 2 if in_order == swapped else int(swapped)


def reference_table(pairs, weights, discount):
    direct, inverse = word_probabilities(pairs, weights[:, 0]), word_probabilities(turned(pairs), weights[:, 1])
    found, source_totals, target_totals = defaultdict(list), Counter(), Counter()
    for n, (source, target, links) in enumerate(pairs):
        corners = {*links, (-1, -1), (len(source), len(target))}
        for s, t in product(spans(source), spans(target)):
            if any(i in s for i, _ in links) and all((i in s) == (j in t) for i, j in links):
                key = " ".join(source[s.start : s.stop]), " ".join(target[t.start : t.stop])
                before = orientation((s.start - 1, t.start - 1) in corners, (s.stop, t.start - 1) in corners)
                after = orientation((s.stop, t.stop) in corners, (s.start - 1, t.stop) in corners)
                lexical = np.prod(inverse[n][s.start : s.stop]), np.prod(direct[n][t.start : t.stop])
                found[key].append([*weights[n], *lexical, *np.eye(3)[before], *np.eye(3)[after]])
                source_totals[key[0]] += weights[n, 0]
                target_totals[key[1]] += weights[n, 1]
    table = {}
    for (source, target), rows in found.items():
        rows, kept = np.array(rows), 1 - discount / len(rows)
        forward, backward = rows[:, :2].sum(axis=0)
        scores = [kept * backward / target_totals[target], rows[:, 2].max()]
        scores += [kept * forward / source_totals[source], rows[:, 3].max()]
        table[source, target] = [*scores, *(rows[:, 0] @ rows[:, 4:] + 0.5) / (forward + 1.5)]
    return table


@pytest.mark.parametrize(("seed", "discount"), [(0, 0), (1, 0.5)])
def test_tables_match_a_search_over_all_spans(tmp_path, seed, discount):
    pairs = random_pairs(seed)
    weights = np.random.default_rng(seed).uniform(0.2, 1, (len(pairs), 2))
    for text, given in ((aligned(pairs), pairs), (aligned(pairs).swapped(), turned(pairs))):
        table = extract_table(text, tmp_path / "table", weights=weights, discount=discount)
        expected = reference_table(given, weights, discount)
        assert len(table) == len(expected) > 100
        for source in {source for source, _ in expected}:
            for entry in table.lookup(source):
                np.testing.assert_allclose(entry.scores + entry.reordering, expected[source, entry.target], rtol=1e-5)


DIAGONAL = (list("abc"), list("xyz"), [(0, 0), (1, 1), (2, 2)])


def test_a_diagonal_of_three_words_gives_six_pairs(tmp_path):
    assert len(extract_table(aligned([DIAGONAL]), tmp_path / "table")) == 6


def test_long_pairs_must_be_seen_twice(tmp_path):
    text = AlignedText.joined([aligned([(list("bc"), list("yz"), [(0, 0), (1, 1)])]), aligned([DIAGONAL])])
    table = extract_table(text, tmp_path / "table", longest_seen_once=1)
    found = {phrase: [entry.target for entry in table.lookup(phrase)] for phrase in ("a", "a b", "b c")}
    assert found == {"a": ["x"], "a b": [], "b c": ["y z"]}


@pytest.mark.parametrize("library", [pytest.param(name, marks=needs(name)) for name in fast_align.ALIGNERS])
def test_the_aligner_follows_a_swap_and_a_word_that_becomes_two(library, monkeypatch):
    monkeypatch.setattr(fast_align, "ALIGNERS", {library: fast_align.ALIGNERS[library]})
    random = np.random.default_rng(0)
    rows = [random.choice(np.arange(1, 30), 6, replace=False) for _ in range(400)]
    sources = [f"s{a} s{b} s{c} s{d} s{e} s{f}" for a, b, c, d, e, f in rows]
    targets = [f"t{a} t{c} t{b} t{d} t{e} t{f}" for a, b, c, d, e, f in rows]
    sources = [re.sub(r"\bs2\b", "NULL", line) for line in sources]  # A name that Thot keeps for itself.
    text = align_words(["one s1", *sources], ["two words t1", *targets])
    links = [sorted(map(tuple, row.tolist())) for row in np.split(text.links.values, text.links.starts[1:-1])]
    assert links[0] == [(0, 0), (0, 1), (1, 2)]
    assert links[1:] == [[(0, 0), (1, 2), (2, 1), (3, 3), (4, 4), (5, 5)]] * 400
