import numpy as np
import pytest

from xlfast.spelling import MAX_LETTERS, forms_of, similar_pairs


def test_forms_grow_coarser():
    forms = forms_of(["Économie", "философия", "компьютер"])
    assert forms.latin.tolist() == ["economie", "filosofiya", "kompyuter"]
    assert forms.sounds.tolist() == ["ekonomie", "filosofia", "kompiuter"]
    assert forms.consonants.tolist() == ["knm", "flsf", "kmptr"]


@pytest.mark.parametrize("odd", ["", "a\nb", "\u2028", "\udcc3", "\u200d", "x" * 10_000, "北" * 100])
def test_odd_words_keep_their_rows(odd):
    forms = forms_of(["first", odd, "last"])
    assert [forms.latin[0], forms.latin[2]] == ["first", "last"]
    assert len(forms.latin[1]) <= MAX_LETTERS


def test_pairs_within_and_across_scripts():
    source = ["chat", "президент", "पाकिस्तान", "gouvernement", "fenêtre"]
    target = ["government", "window", "chat", "pakistan", "president"]
    pairs = similar_pairs(source, target, limit=10)
    assert sorted(pairs.tolist()) == [[1, 4], [2, 3], [3, 0]]
    assert pairs[-1].tolist() == [3, 0]


def test_ambiguous_words_are_left_out():
    assert len(similar_pairs(["transportx"], ["transporta", "transporte"], limit=10)) == 0


def test_only_the_closer_of_two_rivals_is_paired():
    assert similar_pairs(["presidents", "président"], ["president"], limit=10).tolist() == [[1, 0]]


@pytest.mark.parametrize(("source", "limit"), [([], 5), (["a", "b"], 5), (["a", "president"], 1)])
def test_no_pairs(source, limit):
    pairs = similar_pairs(source, ["president"], limit=limit)
    assert (pairs.shape, pairs.dtype) == ((0, 2), np.int64)
