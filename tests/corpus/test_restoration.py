import numpy as np
import pytest
import sacremoses

from xlfast.corpus.lines import block_of, lines_of
from xlfast.corpus.restoration import detokenise_block

WORDS = ["a", "dogs", "été", "дом", "घर", "中", "中a", "a中", "l'", "'s", "5", "a5", "n", "ssa"]
TOKENS = [*WORDS, *"'\"“()$.,?:\0\t", "@-@", "&apos;s", "&amp;", ""]


@pytest.mark.parametrize("lang", ["en", "fr", "cs", "fi", "ko"])
def test_detokenising_is_sacremosess(lang):
    random = np.random.default_rng(0)
    lines = [" ".join(TOKENS[n] for n in row) for row in random.integers(len(TOKENS), size=(1000, 7))]
    expected = sacremoses.MosesDetokenizer(lang).detokenize
    assert lines_of(detokenise_block(lang, False, block_of(lines))) == [expected(line.split()) for line in lines]
