import numpy as np
import pytest

import xlfast
from xlfast.synthetic import make_pair


def accuracy(alignment, pair):
    forward, _ = xlfast.csls(alignment.source.vectors, alignment.target.vectors)
    return (forward.indices[:, 0] == pair.answer).mean()


def distorted(pair):
    """The same target after a linear map far from a rotation, as another training method would give."""
    random = np.random.default_rng(0)
    width = pair.target.width
    whitened = np.linalg.svd(pair.target.vectors - pair.target.vectors.mean(axis=0), full_matrices=False)[0]
    axes = np.linalg.qr(random.standard_normal((width, width)))[0]
    return (whitened @ axes * np.geomspace(1, 0.1, width)).astype(np.float32)


def with_shared_words(pair, count):
    words = list(pair.target.words)
    for row in range(count):
        words[pair.answer[row]] = pair.source.words[row]
    return words


@pytest.mark.parametrize(("words", "width", "target_width"), [(1500, 40, 40), (1200, 32, 64), (50, 300, 300)])
def test_it_is_the_default_and_stops_at_the_first_start_that_takes_off(words, width, target_width):
    pair = make_pair(words, width, target_width=target_width, noise=0.1)
    alignment = xlfast.align(pair.source, pair.target)
    assert accuracy(alignment, pair) > 0.95
    assert (alignment.report["method"], alignment.report["verdict"]) == ("auto", "aligned")
    details = alignment.report["details"]
    assert details["start"].startswith("similarity")
    assert details["starts"][-1]["start"] == details["start"]


def test_shared_words_align_what_geometry_alone_cannot():
    pair = make_pair(1500, 48)
    target = xlfast.Embeddings(with_shared_words(pair, 40), distorted(pair))
    alignment = xlfast.align(pair.source, target)
    assert accuracy(alignment, pair) > 0.9
    assert alignment.report["details"]["start"].startswith("identical")


def test_without_spelling_the_words_change_nothing():
    pair = make_pair(600, 24)
    renamed = xlfast.Embeddings(with_shared_words(pair, 300), pair.target.vectors)
    first, second = (xlfast.align(pair.source, target, spelling=False) for target in (pair.target, renamed))
    np.testing.assert_array_equal(first.source.vectors, second.source.vectors)


@pytest.mark.parametrize("seeds", [25, 600])
def test_a_dictionary_of_any_size_is_used(seeds):
    pair = make_pair(1500, 48)
    target = xlfast.Embeddings(pair.target.words, distorted(pair))
    alignment = xlfast.align(pair.source, target, dictionary=pair.dictionary(0, seeds))
    assert accuracy(alignment, pair) > 0.9
    assert alignment.report["details"]["start"].startswith("dictionary")
    assert ("held_out_p1" in alignment.report["details"]) == (seeds == 600)


def test_misleading_look_alikes_do_not_stop_it():
    pair = make_pair(1200, 32, noise=0.1)
    false_friends = [*pair.source.words[:600][::-1], *pair.target.words[600:]]
    alignment = xlfast.align(pair.source, xlfast.Embeddings(false_friends, pair.target.vectors))
    assert accuracy(alignment, pair) > 0.9


def test_threads_change_nothing():
    pair = make_pair(1100, 24)
    results = []
    for threads in (1, 3):
        with xlfast.using(threads=threads):
            results.append(xlfast.align(pair.source, pair.target).source.vectors)
    np.testing.assert_array_equal(*results)
