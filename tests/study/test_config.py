import re
from pathlib import Path

import pytest

from corpora import written
from xlfast.cli.main import program, run
from xlfast.errors import InputError
from xlfast.study import study_cells

STUDIES = Path(__file__).parents[2] / "studies"
GRID = '[grids.a]\ndimensions = [16]\ninitialisations = ["random", "procrustes"]\n'


@pytest.mark.parametrize(
    ("tables", "pair", "message"),
    [
        (GRID + "[grid.b]", "", "unknown key 'grid'"),
        (GRID + "seed = 1", "", r"\[grids.a\]: unknown key 'seed'; choose from .*seeds"),
        (GRID + "seeds = 1", "", "Expected `array`, got `int` - at `seeds`"),
        (GRID + "seeds = []", "", "seeds is empty"),
        (GRID + 'segmentations = ["bpee"]', "", "unknown name 'bpee'; choose from words, bpe, unigram"),
        (GRID + "nmt = {step = 5}", "", "nmt: unknown setting 'step'"),
        (GRID + "nmt = {seed = 5}", "", "comes from a grid's seeds"),
        (GRID + "nmt = {heads = 5}", "", "divide the width of 16"),
        (GRID + "[methods.vecmap]\nsettings = {patiense = 1}", "", r"\[methods.vecmap\]: .* no setting 'patiense'"),
        (GRID + "[methods.procrustes]\ndictionary = false", "", "needs a dictionary"),
        (GRID + '[embeddings.b]\nwindow = "5"', "", "Expected `int`, got `str` - at `window`"),
        (GRID + "[embeddings.b]\ndim = 5", "", "unknown key 'dim'"),
        (GRID + '[embeddings."../b"]', "", "a name holds"),
        (GRID + '[[overrides]]\nwhere = {grid = "b"}\nnmt = {}', "", "no translation cell is where"),
        (GRID + "[[overrides]]\nwhere = {init = 1}\nnmt = {}", "", "unknown key 'init'"),
        (GRID + '[pairs.de-en]\nmono = ["mono.fr", "mono.en"]', "", r"\[pairs.de-en\]: .*mono.en: no such file"),
        (GRID + '[pairs.de-en]\nmono = ["mono.fr", "mono.ru"]', "", r"need train in \[pairs.de-en\]"),
        (GRID + '[pairs.de-en]\nmono = ["mono.fr", {file = "mono.ru", lines = 1}]', "", "unknown field `lines`"),
        (GRID, "train_pairs = 0", "train_pairs"),
        (GRID, 'case = "lower', "line 9"),
        ("[grids.a]", "", "give methods"),
    ],
)
def test_a_faulty_study_is_refused_before_any_work(toy, tables, pair, message):
    with pytest.raises(InputError, match=f"study.toml: .*{message}"):
        toy.run(tables, pair)
    assert not toy.out.exists()


def test_a_dry_run_lists_each_meaningful_cell_once(toy, capsys):
    study = toy.file(GRID + 'freeze = [false, true]\njoint = [0, 0.5]\nmethods = ["procrustes", "concatenated"]')
    written(study, "\ufeff" + study.read_text().replace("\n", "\r\n"))
    assert run(program, "xlfast", ["experiment", str(study), "--dry-run"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "lexicon      fr-ru words default 16 procrustes seed 0",
        "lexicon      fr-ru words default 16 concatenated",
        "translation  a fr-ru words 16 random fine-tuned seed 0",
        "translation  a fr-ru words default 16 procrustes fine-tuned seed 0",
        "translation  a fr-ru words default 16 procrustes joint 0.5 seed 0",
        "translation  a fr-ru words default 16 procrustes frozen seed 0",
    ]


def test_settings_go_from_the_study_to_the_grid_to_the_cell(toy):
    tables = "[nmt]\nsteps = 5\nrate = 0.5\n" + GRID + "nmt = {steps = 6}\n" + GRID.replace(".a]", ".b]")
    tables += '[[overrides]]\nwhere = {grid = "a", initialisation = ["random"]}\nnmt = {steps = 7}'
    models = [cell.tasks["model"].settings for cell in study_cells(toy.file(tables)) if cell.kind == "translation"]
    assert [(model.steps, model.rate, model.width) for model in models] == [(n, 0.5, 16) for n in (7, 6, 5, 5)]


def test_a_folder_with_other_results_is_left_alone(toy):
    toy.out.mkdir()
    written(toy.out / "report.html", "mine")
    with pytest.raises(InputError, match="would be replaced"):
        toy.run(GRID)


@pytest.mark.parametrize("name", ["thesis", "small", "lexicons"])
def test_the_shipped_studies_are_sound(name, tmp_path):
    study = STUDIES / f"{name}.toml"
    for file in re.findall(r'"([\w-]+/[\w.-]+)"', study.read_text()):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        written(tmp_path / file, "a b\n")
    cells = study_cells(study, data=tmp_path)
    assert cells
    if name == "thesis":
        assert sum(cell.kind == "translation" for cell in cells) == 108
