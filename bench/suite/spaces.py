"""The suite's embedding spaces: given vectors, vectors trained on small corpora, and public models' input tables."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec

import xlfast

WORDS = 8000  # VecMap's schedule costs the product of the two sizes, hundreds of times over.
WIDTH = 300

WORD = re.compile(r"[\w\u0900-\u0963]+")  # \w leaves out Devanagari vowel signs.
SCRIPTS = {"ru": re.compile(r"[а-яё]+"), "hi": re.compile(r"[\u0900-\u0963]+")}
TEXTS = {
    "en": ("europarl/train.en", "multi30k/train.en", "ntrex/test.en", "sib200/train.en"),
    "fr": ("europarl/train.fr", "multi30k/train.fr", "ntrex/test.fr", "sib200/train.fr"),
    "de": ("multi30k/train.de", "ntrex/test.de", "sib200/train.de"),
}


@dataclass(frozen=True)
class Given:
    """The Europarl CBOW vectors of one language."""

    language: str
    words: int | None = WORDS

    def build(self, data: Path) -> xlfast.Embeddings:
        return xlfast.load(data / "europarl" / f"{self.language}.vec", limit=self.words)


@dataclass(frozen=True)
class Trained:
    """Skip-gram vectors of one side of a parallel corpus: its even lines (0), its odd lines (1) or all of it."""

    corpus: str
    language: str
    half: int | None
    width: int = 50
    epochs: int = 15
    min_count: int = 8

    def build(self, data: Path) -> xlfast.Embeddings:
        sentences = read_sentences(data / self.corpus / f"train.{self.language}")
        if self.half is not None:
            sentences = sentences[self.half :: 2]
        model = Word2Vec(
            sentences,
            vector_size=self.width,
            epochs=self.epochs,
            min_count=self.min_count,
            sg=1,
            window=3,
            negative=10,
            workers=1,  # More would make the result vary from run to run.
        )
        return xlfast.Embeddings(model.wv.index_to_key[:WORDS], model.wv.vectors[:WORDS])


@dataclass(frozen=True)
class Table:
    """The whole words in a model's input table, lower-cased, in its own order, which roughly follows frequency.

    `language` picks one language of a multilingual model.
    """

    model: str
    language: str | None = None
    width: int | None = WIDTH

    def build(self, data: Path) -> xlfast.Embeddings:
        table = xlfast.load(f"hf:{self.model}")
        rows: dict[str, int] = {}
        for row, word in enumerate(table.words):
            if len(word) > 1 and WORD.fullmatch(word) and (word == word.lower() or word.lower() not in table):
                rows.setdefault(word.lower(), row)
        words = in_language(list(rows), self.language, data)[:WORDS]
        vectors = table.vectors[[rows[word] for word in words]]
        return xlfast.Embeddings(words, principal_components(vectors, self.width))


@dataclass(frozen=True)
class Noise:
    """Independent normal values under made-up words."""

    seed: int

    def build(self, data: Path) -> xlfast.Embeddings:
        vectors = np.random.default_rng(self.seed).standard_normal((2000, 50), dtype=np.float32)
        return xlfast.Embeddings([f"noise{self.seed}_{row}" for row in range(len(vectors))], vectors)


@dataclass(frozen=True)
class Scrambled:
    """A real space with each column shuffled on its own: its words and its spread, but no meaning."""

    space: Given | Trained | Table

    def build(self, data: Path) -> xlfast.Embeddings:
        real = self.space.build(data)
        columns = principal_components(real.vectors, real.width)
        return xlfast.Embeddings(real.words, np.random.default_rng(0).permuted(columns, axis=0))


def read_sentences(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="\n") as lines:
        return [WORD.findall(line.lower()) for line in lines]


def in_language(words: list[str], language: str | None, data: Path) -> list[str]:
    """Keep the words in the language's script or, for the Latin script, in its texts and not mainly English."""
    if language is None:
        return words
    if language in SCRIPTS:
        return [word for word in words if SCRIPTS[language].fullmatch(word)]
    own, english = word_shares(language, data), word_shares("en", data)
    return [word for word in words if word.isalpha() and word in own and own[word] >= english.get(word, 0) / 3]


def word_shares(language: str, data: Path) -> dict[str, float]:
    counts = Counter(word for text in TEXTS[language] for line in read_sentences(data / text) for word in line)
    total = counts.total()
    return {word: count / total for word, count in counts.items()}


def principal_components(vectors: np.ndarray, width: int | None) -> np.ndarray:
    if width is None:
        return vectors
    centred = vectors - vectors.mean(axis=0)
    _, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    return (centred @ axes[:, ::-1][:, :width]).astype(np.float32)


BERT = "google-bert/bert-base-uncased"
MBERT = "google-bert/bert-base-multilingual-cased"
XLMR = "FacebookAI/xlm-roberta-base"

SPACES = {
    "europarl-fr-full": Given("fr", words=None),
    "europarl-en-full": Given("en", words=None),
    "europarl-fr": Given("fr"),
    "europarl-en": Given("en"),
    "debates-fr": Trained("europarl", "fr", 0, width=100, epochs=3),
    "debates-en": Trained("europarl", "en", 1, width=100, epochs=3),
    "captions-de": Trained("multi30k", "de", 0),
    "captions-en": Trained("multi30k", "en", 1),
    "bible-hi": Trained("bible-hi-en", "hi", None, epochs=10, min_count=15),
    "bible-en": Trained("bible-hi-en", "en", None, epochs=10, min_count=15),
    "bert": Table(BERT),
    "gpt2": Table("openai-community/gpt2"),
    "t5": Table("google-t5/t5-small", language="en"),
    "t5-512": Table("google-t5/t5-small", language="en", width=None),
    "minilm-384": Table("sentence-transformers/all-MiniLM-L6-v2", width=None),
    "mbert-fr": Table(MBERT, language="fr"),
    "mbert-de": Table(MBERT, language="de"),
    "mbert-ru": Table(MBERT, language="ru"),
    "xlmr-ru": Table(XLMR, language="ru"),
    "xlmr-hi": Table(XLMR, language="hi"),
    "scrambled-en": Scrambled(Given("en", words=4000)),
    "noise-a": Noise(0),
    "noise-b": Noise(1),
}
