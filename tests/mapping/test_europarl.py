import pytest

import xlfast


@pytest.fixture(scope="module")
def precision(real_data):
    tables = [xlfast.load(real_data / "europarl" / f"{code}.vec") for code in ("fr", "en")]
    train, test = (real_data / "dictionaries" / f"fr-en.{split}.txt" for split in ("train", "test"))

    def precision(**options):
        alignment = xlfast.align(*tables, dictionary=train, **options)
        return 100 * xlfast.evaluate(alignment.source, alignment.target, test).p1

    return precision


def test_supervised_vecmap_matches_vecmap(precision):
    assert precision(method="vecmap") == pytest.approx(49.33, abs=0.1)


def test_a_fixed_target_costs_little(precision):
    assert precision(method="procrustes", fixed_target=True) == pytest.approx(47.71, abs=1)
