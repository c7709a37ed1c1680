import subprocess
import sys

import numpy as np
import pytest

import xlfast

TABLE = xlfast.Embeddings(["a", "b"], np.eye(2))


def test_the_documented_packages_need_no_import_of_their_own():
    subprocess.run([sys.executable, "-c", "import xlfast; xlfast.io.stream; xlfast.evaluation.analogies"], check=True)


@pytest.mark.parametrize("limit", [-1, 0, 1.5])
def test_evaluate_refuses_a_bad_limit(limit):
    with pytest.raises(xlfast.InputError, match="limit must be"):
        xlfast.evaluate(TABLE, TABLE, [("a", "a")], limit=limit)


def test_evaluate_says_that_arrays_need_words():
    with pytest.raises(xlfast.InputError, match="Embeddings"):
        xlfast.evaluate(TABLE.vectors, TABLE, [("a", "a")])


@pytest.mark.parametrize("option", [{"seed": 1.5}, {"seed": None}, {"cutoff": None}])
def test_align_names_an_option_that_is_not_a_whole_number(option):
    with pytest.raises(xlfast.InputError, match=f"{next(iter(option))} must be a whole number"):
        xlfast.align(TABLE, TABLE, **option)
