import unicodedata

import pytest

from xlfast.corpus.casing import Truecaser
from xlfast.corpus.forms import TextForm
from xlfast.corpus.translating import translate_lines

WORDS = {
    "la": "the",
    "séance": "sitting",
    "et": "and",
    "ou": "or",
    "Genève": "Geneva",
    "www": "web",
    "b": "bee",
    "≤": "junk",
}


def translated(line, words=WORDS, reorder=list):
    def engine(lines):
        return [" ".join(reorder([words.get(token, token) for token in tokens.split()])) for tokens in lines]

    source = TextForm("fr", "true", Truecaser({word.lower(): word for word in words}), split_hyphens=True)
    (result,) = translate_lines(engine, [line], source, TextForm("en", "true"))
    return result


@pytest.mark.parametrize(
    "kept",
    [
        "https://www.la.eu/et-ou?id=12&b=fr#la",
        "(www.la.fr/Séance_(ou))",
        "la.b+et@ou-et.org",
        '<a href="la.html">',
        "&amp;",
        "12:30",
        "R&D",
        "A5-0123/2001",
        "a_c = 3+4",
        "1 / 2",
        "3+4=7 ≤ 20 km²",
        "\U000f0001 www.la.fr \U000f0000",
    ],
)
def test_addresses_markup_and_the_spacing_of_symbols_survive(kept):
    assert translated(f"La séance {kept} et {kept}.") == f"The sitting {kept} and {kept}."


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("La <b>séance</b> et/ou Genève", "The <b>sitting</b> and/or Geneva"),
        ("\ufeffLa sé\u00adance", "The sitting"),
        ("3\u00a0000 et 1\u00a0234,5", "3 000 and 1 234,5"),
        ("LA SÉANCE ET GENÈVE www.la.fr", "THE SITTING AND GENEVA www.la.fr"),
        ("भारत ET la", "भारत ET the"),
        ("iPhone et eBay", "iPhone and eBay"),
        ("", ""),
    ],
)
def test_text_as_people_write_it(line, expected):
    assert translated(line) == expected


def test_addresses_move_with_their_places():
    assert translated("www.a.fr et www.b.fr", reorder=reversed) == "www.b.fr and www.a.fr"


def test_the_groups_of_a_long_number_stay_in_order():
    assert translated("1 234\u202f567,89 et 5", reorder=reversed) == "5 and 1 234\u202f567,89"


@pytest.mark.parametrize("trained", ["NFC", "NFD"])
@pytest.mark.parametrize("given", ["NFC", "NFD"])
def test_accents_may_be_encoded_otherwise_than_in_training(trained, given):
    words = {unicodedata.normalize(trained, word): other for word, other in WORDS.items()}
    assert translated(unicodedata.normalize(given, "La séance"), words) == "The sitting"


def test_precomposed_hindi_letters_stay_whole():
    assert translated("\u095b séance", WORDS | {"\u095b": "z"}) == "Z sitting"
