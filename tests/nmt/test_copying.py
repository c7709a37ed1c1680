import pytest

from xlfast.nmt.copying import Detour, join_unknown_words


def test_a_word_with_an_unknown_piece_becomes_one_token():
    assert join_unknown_words(["a@@", "b", "a@@", "ř@@", "b", "字"], {"a@@", "b"}) == ["a@@", "b", "ařb", "字"]


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("a b c ( X Y ) .", "d ( ) e f g .", "d ( X Y ) e f g ."),
        ("X a b Y .", "c d e f .", "X c d e f Y ."),
        ("a X b", "c@@ d@@ e f", "c@@ d@@ e X f"),
        ("a X", "c@@", "c X"),
        ("a X", "", "X"),
        ("20@@ 19 X .", "", "20@@ 19 X ."),
    ],
)
def test_copied_words_return_between_words_and_beside_their_punctuation(source, output, expected):
    assert " ".join(Detour(source.split(), str.isupper).complete(output.split())) == expected
