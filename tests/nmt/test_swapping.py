import numpy as np

from xlfast.nmt.swapping import Swapper

TOKENS, GROUP = 400, 40


def swapped(source, target, share):
    """Tokens come in groups of like meaning, and token n translates to n + 1."""
    random = np.random.default_rng(0)
    table = np.eye(TOKENS // GROUP).repeat(GROUP, axis=0) + 0.01 * random.normal(size=(TOKENS, TOKENS // GROUP))
    pairs = np.column_stack([np.arange(TOKENS - 1), np.arange(1, TOKENS)])
    swapper = Swapper(table, np.roll(table, 1, axis=0), pairs, share, [0])
    batch = swapper({"src": np.tile(source, (500, 1))[..., None], "tgt": np.tile(target, (500, 1))[..., None]})
    return batch["src"][..., 0], batch["tgt"][..., 0]


def test_a_share_of_the_linked_words_becomes_a_similar_pair_on_both_sides():
    source, target = swapped([210, 330], [331, 7, 211], 0.5)
    np.testing.assert_array_equal(target[:, [2, 0]], source + 1)
    assert (source // GROUP == [5, 8]).all() and (target[:, 1] == 7).all()
    assert 0.4 < (source != [210, 330]).mean() < 0.55


def test_frequent_repeated_and_unlinked_words_stay():
    given = [20, 210, 210, 250, 330], [21, 211, 251, 251, 380]
    for side, before in zip(swapped(*given, 0.99), given, strict=True):
        assert (side == before).all()
