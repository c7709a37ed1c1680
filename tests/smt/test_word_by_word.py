import numpy as np
import pytest

import xlfast
from corpora import written
from extras import needs
from toy_languages import WORDS, sentences, text_file, word
from xlfast.cli.main import program, run
from xlfast.smt import WordTranslator, word_by_word

pytestmark = needs("sacremoses")

PAIRS = {"le": "the", "chat": "cat", "dort": "sleeps", "l'": "an", "oiseau": "owl", "1997": "1998", "!": "?"}


@pytest.fixture
def mapped(tmp_path):
    vectors = np.random.default_rng(0).standard_normal((200, 8))
    for name, words, sign in (("fr.vec", PAIRS, 1), ("en.vec", PAIRS.values(), -1)):
        filler = [f"w{number}" for number in range(len(vectors) - len(PAIRS))]
        xlfast.save(xlfast.Embeddings([*words, *filler], sign * vectors), tmp_path / name)
    dictionary = written(tmp_path / "pairs", "".join(f"w{number} w{number}\n" for number in range(50)))
    arguments = [tmp_path / "fr.vec", tmp_path / "en.vec", "--method=procrustes", "-d", dictionary]
    assert run(program, "xlfast", ["map", *map(str, arguments), f"--out={tmp_path / 'mapped'}"]) == 0
    return tmp_path / "mapped"


def test_a_map_folder_translates_raw_text_and_copies_the_rest(mapped, tmp_path):
    text = written(tmp_path / "in", "Le chat dort.\n\nL'oiseau de Zürich, 1997 !\nLE CHAT")
    assert run(program, "xlfast", ["translate", str(mapped), str(text), f"--out={tmp_path / 'out'}"]) == 0
    assert (tmp_path / "out").read_text() == "The cat sleeps.\n\nAn owl de Zürich, 1997!\nTHE CAT\n"
    assert WordTranslator(mapped, reverse=True).translate(["An owl sleeps"]) == ["L'oiseau dort"]


def test_a_long_file_is_looked_up_at_once(mapped, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(word_by_word, "_BLOCK_BYTES", 4)
    monkeypatch.setattr(word_by_word, "DEFAULT_SIZE", 100)
    monkeypatch.setattr(word_by_word, "lookup", lambda *given, **how: asked.append(1) or xlfast.lookup(*given, **how))
    word_by_word.translate_words(mapped, written(tmp_path / "in", "Le chat.\nL'oiseau dort.\n"), tmp_path / "out")
    assert ((tmp_path / "out").read_text(), len(asked)) == ("The cat.\nAn owl sleeps.\n", 1)


def test_other_folders_are_refused(tmp_path):
    with pytest.raises(xlfast.InputError, match="not a result of `xlfast map`"):
        WordTranslator(tmp_path)


@pytest.mark.filterwarnings("ignore:the text has only")
@pytest.mark.parametrize("subwords", [None, "bpe"])
def test_a_pipeline_folder_prepares_text_as_it_was_trained(tmp_path, subwords):
    texts = text_file(tmp_path / "a.fr", 1, 3000), text_file(tmp_path / "a.ru", 1, 3000)
    dictionary = [(word(number, "fr"), word(number, "ru")) for number in range(WORDS)]
    options = {"model": "svd", "dim": 30, "method": "procrustes", "subwords": subwords}
    pairs = written(tmp_path / "pairs", "".join(f"{source} {target}\n" for source, target in dictionary))
    xlfast.pipeline(*texts, tmp_path / "out", dictionary=pairs, **options)
    (line,) = sentences("fr", 2, 1)
    expected = " ".join(map(dict(dictionary).get, line.lower().rstrip(".").split())).capitalize()
    assert WordTranslator(tmp_path / "out").translate([f"{line} Zürich!"]) == [f"{expected}. Zürich!"]
