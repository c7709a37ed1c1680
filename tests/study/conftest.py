from concurrent.futures import ThreadPoolExecutor

import pytest

import xlfast
from corpora import written
from toy_study import PAIRS, language

COMMON = """
[pairs.fr-ru]
mono = ["mono.fr", "mono.ru"]
train = ["train.fr", "train.ru"]
dev = ["dev.fr", "dev.ru"]
test = ["test.fr", "test.ru"]
train_dictionary = "train.txt"
test_dictionary = "test.txt"
{pair}

[embeddings.default]
model = "svd"
window = 1

"""


class Toy:
    """A study of the toy languages. `ran` has the tasks that had work to do in the last run."""

    def __init__(self, folder):
        self.folder, self.out, self.ran = folder, folder / "out", []
        for lang, letters, seed in [("fr", "abcdefghij", 1), ("ru", "клмнопрсту", 2)]:
            language(folder / f"mono.{lang}", seed, letters, 2000)
            for number, (split, lines) in enumerate({"train": 300, "dev": 20, "test": 30}.items()):
                language(folder / f"{split}.{lang}", 10 + number, letters, lines)
        for name, pairs in {"train.txt": PAIRS[:100], "test.txt": [*PAIRS[90:], ("absent", "нет")]}.items():
            written(folder / name, "".join(f"{a} {b}\n" for a, b in pairs))

    def file(self, tables, pair="", top=""):
        return written(self.folder / "study.toml", top + COMMON.format(pair=pair) + tables)

    def run(self, tables, pair="", top="", **options):
        self.ran = []

        def note(name, outcome):
            self.ran += [name] * outcome.ran

        with ThreadPoolExecutor(1) as here, xlfast.using(threads=1):
            return xlfast.study.experiment(
                self.file(tables, pair, top), self.out, executor=here, on_task=note, **options
            )


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path)


@pytest.fixture
def no_page(monkeypatch):
    """Figures take most of a toy study's time."""
    monkeypatch.setattr("xlfast.study.running.write_page", lambda *arguments: None)
