import json

import pytest

import xlfast
from corpora import written
from toy_study import language
from xlfast.errors import InputError, XlfastWarning
from xlfast.study import running
from xlfast.workflow import pipeline
from xlfast.workflow.text_record import read_text_record

pytestmark = pytest.mark.usefixtures("no_page")

GRID = '[grids.a]\ndimensions = [20]\nmethods = ["procrustes", "unaligned"]\n'
VECTORS = "fr-ru/vectors/words/default-20"


def by_method(result):
    return {row["method"]: row for row in result.lexicon}


def test_scores_are_evaluates_and_no_test_word_is_trained_on(toy):
    rows = by_method(toy.run(GRID))
    mapped = toy.out / VECTORS / "procrustes-seed0"
    expected = xlfast.evaluate(mapped / "source.vec", mapped / "target.vec", toy.folder / "test.txt")
    found = rows["procrustes"]
    assert (found["p1"], found["coverage"], found["p1_all_words"]) == (
        expected.p1,
        expected.coverage,
        expected.p1_all_words,
    )
    assert found["p1"] > 0.8 and found["coverage"] < 1 and rows["unaligned"]["p1"] < 0.3
    assert found["dictionary_pairs"] <= 90
    assert (mapped / "stages/dictionary.tsv").read_text().count("\n") == 90
    assert all(path.is_file() for path in read_text_record(mapped).truecase_models)


def test_only_what_is_new_or_changed_runs_again(toy):
    first = toy.run(GRID)
    assert toy.ran.count(VECTORS) == 1
    assert toy.run(GRID) == first and toy.ran == []

    toy.run(GRID + "[methods.procrustes]\ndictionary = 50")
    assert toy.ran == [f"{VECTORS}/procrustes-seed0", f"{VECTORS}/procrustes-seed0/lexicon"]

    extended = GRID.replace("20]", "20, 10]") + "[methods.procrustes]\ndictionary = 50"
    assert [row["status"] for row in toy.run(extended, report_only=True).lexicon] == ["done"] * 2 + ["pending"] * 2
    toy.run(extended)
    assert toy.ran and all("default-10" in name for name in toy.ran)

    source = (toy.out / VECTORS / "stages/source.vec").stat().st_ino
    language(toy.folder / "mono.ru", 3, "клмнопрсту", 2000)
    assert len(toy.run(GRID, report_only=True).cells("pending")) == 2
    toy.run(GRID)
    assert VECTORS in toy.ran and (toy.out / VECTORS / "stages/source.vec").stat().st_ino == source


@pytest.mark.filterwarnings("ignore:the text has only")
def test_a_pipelines_stages_and_another_pairs_are_reused(toy, monkeypatch):
    texts, done = [toy.folder / "mono.fr", toy.folder / "mono.ru"], toy.folder / "pipeline"
    xlfast.pipeline(*texts, done, subwords="bpe", subword_size=400, model="svd", window=1, dim=20)
    twin = '[pairs.twin]\nlangs = ["fr", "ru"]\nmono = ["mono.fr", "mono.ru"]\ntest_dictionary = "test.txt"\n'
    grid = (
        '[segmentations.bpe]\nsize = 400\n[grids.a]\nsegmentations = ["bpe"]\ndimensions = [20]\nmethods = ["auto"]\n'
    )
    for name in ("prepare", "learn_subwords", "embed", "map_files"):
        monkeypatch.setattr(pipeline, name, lambda *arguments, **options: pytest.fail("trained again"))
    assert not toy.run(grid, reuse=[done]).cells("error")
    first, second = toy.run(twin + grid).lexicon
    assert first["p1"] == second["p1"] > 0.5


def test_a_joint_model_is_not_credited_with_finding_the_query(toy):
    for name in ("mono.fr", "mono.ru"):
        written(toy.folder / name, (toy.folder / name).read_text() + "taxi hotel\n" * 9)
    written(toy.folder / "test.txt", (toy.folder / "test.txt").read_text() + "taxi taxi\nhotel hotel\n")
    (row,) = toy.run('[grids.a]\ndimensions = [20]\nmethods = ["concatenated"]').lexicon
    assert row["p1"] is None and row["p1_different"] < 0.1 and row["copy_baseline"] > 0


@pytest.mark.filterwarnings("ignore:.*cannot determine a map")
def test_segmentations_share_their_queries_and_candidates(toy):
    tables = "[segmentations.bpe]\nsize = 100\n[segmentations.unigram]\nsize = 100\n[embeddings.char-ngrams]\n"
    tables += "buckets = 500\nepochs = 1\n[grids.a]\ndimensions = [20]\nmethods = ['procrustes']\n"
    tables += "segmentations = ['words', 'bpe', 'unigram']\n[grids.b]\ndimensions = [20]\nmethods = ['procrustes']\n"
    rows = toy.run(tables + "embeddings = ['char-ngrams']").lexicon
    assert [row["status"] for row in rows] == ["done"] * 4
    assert len({(row["candidates"], row["covered_words"], row["common_words"]) for row in rows}) == 1


def test_parts_of_files_make_the_text(toy):
    parts = '[{file = "train.fr", first = 2, last = 6, step = 2}, "dev.fr"]'
    pair = f'[pairs.de-en]\nmono = [{parts}, {{file = "dev.ru", last = 21}}]\ntest_dictionary = "test.txt"\n'
    result = toy.run(pair + GRID.replace('"procrustes", ', ""))
    lines = (toy.folder / "train.fr").read_text().splitlines(keepends=True)
    expected = "".join(lines[1:6:2]) + (toy.folder / "dev.fr").read_text()
    assert (toy.out / "de-en/text/stages/source.txt").read_text() == expected
    assert [row["status"] for row in result.lexicon] == ["done", "error"]
    assert "dev.ru has 20 lines, so it has no line 21" in result.lexicon[1]["error"]


def test_a_crash_stops_one_cell_and_is_tried_again(toy, monkeypatch):
    with monkeypatch.context() as patch, pytest.warns(XlfastWarning, match="Traceback"):
        patch.setattr(pipeline, "map_files", lambda *arguments, **options: 1 / 0)
        rows = by_method(toy.run(GRID))
    assert rows["procrustes"]["error"].startswith("ZeroDivisionError") and rows["unaligned"]["status"] == "done"
    saved = json.loads((toy.out / "results.json").read_text())
    assert saved["version"] == 1 and saved["lexicon"][0]["status"] == "error"
    assert not toy.run(GRID).cells("error") and VECTORS not in toy.ran


def test_two_runs_cannot_share_a_folder(toy):
    with running._claimed(toy.out), pytest.raises(InputError, match="another study is running"):
        toy.run(GRID)
