import csv
import html.parser
import json
from importlib.util import find_spec

import pytest

import xlfast
from corpora import written
from toy_study import PAIRS

TABLES = """
[nmt]
steps = 20
validate_every = 10
layers = 1
batch_tokens = 256
rate = 0.02

[methods.wrong]
method = "procrustes"
dictionary = 2

[grids.lexicon]
dimensions = [12, 20]
segmentations = ["words", "bpe"]
methods = ["procrustes", "concatenated"]

[segmentations.bpe]
size = 200

[grids.nmt]
dimensions = [20]
initialisations = ["random", "wrong"]
freeze = [true]
seeds = [0, 1]
"""
MARKUP = "<script>alert(1)</script>"

needs_opennmt = pytest.mark.skipif(not find_spec("onmt"), reason="OpenNMT-py needs Python below 3.13")


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@needs_opennmt
@pytest.mark.filterwarnings("ignore::xlfast.errors.XlfastWarning")
def test_a_whole_study_with_the_real_engine(toy):
    pair = f"train_pairs = 200\nplot_pairs = [{json.dumps(PAIRS[3])}]"
    result = toy.run(TABLES, pair, top=f'title = "{MARKUP}"\n')
    assert not result.cells("error")
    assert (toy.out / "fr-ru/parallel/train/source.txt").read_text().count("\n") == 200

    runs = {(row["initialisation"], row["seed"]): row for row in result.translation}
    failed = runs["wrong", 0]
    assert failed["verdict"] == "failed" and failed["settings"]["freeze"] and failed["vectors"]["source"]["matched"]
    assert runs["random", 1]["vectors"]["source"]["matched"] == 0 and runs["random", 1]["settings"]["seed"] == 1
    outputs = {key: (toy.out / row["model"]).with_name("test") / "translation.txt" for key, row in runs.items()}
    scores = dict(zip(runs, xlfast.compare_systems(list(outputs.values()), toy.folder / "test.ru"), strict=True))
    assert [row["test_bleu"] for row in runs.values()] == [found.bleu for found in scores.values()]
    system = next(row for row in result.bleu if row["split"] == "test" and row["initialisation"] == "wrong")
    gains = [scores["wrong", seed].bleu - scores["random", seed].bleu for seed in (0, 1)]
    assert system["gain"] == pytest.approx(sum(gains) / 2) and system["runs"] == 2 and 0 < system["p"] <= 1

    page = Page((toy.out / "report.html").read_text())
    addresses = [value for _, given in page.tags for name, value in given.items() if name in ("src", "href")]
    assert all(address.startswith(("data:image/svg+xml", "#")) for address in addresses)
    assert MARKUP in page.text and "script" not in dict(page.tags)
    headings = [given["id"] for tag, given in page.tags if tag == "h2"]
    assert headings == ["bleu", "training", "dimension", "variants", "projection", "lexicon"]
    assert any(given.get("alt", "").endswith(" – ".join(PAIRS[3])) for _, given in page.tags)


@needs_opennmt
def test_texts_of_unequal_length_fail_their_cells_and_the_report_says_so(toy):
    written(toy.folder / "dev.ru", "one line\n")
    (row,) = toy.run('[grids.a]\ndimensions = [20]\ninitialisations = ["random"]').translation
    assert "dev.fr has 20 lines" in row["error"]
    assert row["error"] in Page((toy.out / "report.html").read_text()).text


def test_a_formula_stays_text_in_the_csv(toy, no_page, monkeypatch):
    def refuse(*arguments, **options):
        raise xlfast.InputError("=1+1")

    monkeypatch.setattr("xlfast.workflow.pipeline.map_files", refuse)
    toy.run('[grids.a]\ndimensions = [20]\nmethods = ["procrustes", "unaligned"]')
    with (toy.out / "lexicon.csv").open(newline="") as file:
        broken, scored = csv.DictReader(file)
    assert broken["error"] == "'=1+1" and float(scored["coverage"]) > 0.5
