import subprocess
import sys

import numpy as np
import pytest

import xlfast

TABLE = xlfast.Embeddings(["a", "b"], np.eye(2))


def test_the_documented_packages_need_no_import_of_their_own():
    names = "xlfast.backends.engine, xlfast.io.formats, xlfast.search.csls_queries, xlfast.evaluation.analogies"
    subprocess.run([sys.executable, "-c", f"import xlfast; {names}, xlfast.io.stream"], check=True)


@pytest.mark.parametrize("package", [xlfast, xlfast.io, xlfast.evaluation])
def test_a_lazy_package_lists_its_names_and_has_no_others(package):
    assert dir(package) == sorted(package.__all__)
    assert all(hasattr(package, name) for name in dir(package))
    assert not any(hasattr(package, name) for name in ("absent", "absent.too", "__main__"))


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
