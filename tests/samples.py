"""A small, sound file of every kind that xlfast reads, and a call that reads it and uses what it holds."""

import json
import struct

import numpy as np

import xlfast
from mapping_cases import S_TO_T, S, T
from xlfast import scale
from xlfast.corpus.casing import Truecaser
from xlfast.corpus.forms import TextForm
from xlfast.corpus.phrases import read_phrases
from xlfast.corpus.subwords import Segmenter
from xlfast.corpus.vocabulary import count_words, read_vocabulary, read_word_list
from xlfast.evaluation.analogy import read_analogies
from xlfast.evaluation.segments import Segments
from xlfast.evaluation.similarity import read_rated_pairs
from xlfast.io import load, read_dictionary, read_words, save
from xlfast.io.formats import fasttext
from xlfast.lexicon import Lexicon
from xlfast.lexicon.results import read_report
from xlfast.mining.sentences import read_sentences
from xlfast.nmt.model_file import Model
from xlfast.nmt.settings import Settings
from xlfast.scale.matrices import open_matrix
from xlfast.smt import moses
from xlfast.smt.decoder import Decoder
from xlfast.smt.folder import ModelFolder, System
from xlfast.smt.language_model import LanguageModel, read_arpa
from xlfast.smt.phrase_table import PhraseTable
from xlfast.study.config import read_study
from xlfast.workflow.stages import Stages
from xlfast.workflow.text_record import read_text_record

SENTENCES = ["le chat été", "chat le le inconnu chat", ""]
TEXTS = {
    "vectors.vec": "3 2\ncat 1 0.25\nété -0.5 1e-3\nnew york 1 1\n",
    "glove.txt": "cat 1 0.25\nété -0.5 1e-3\ndog 1 1\n",
    "dictionary.txt": "cat chat\nsummer été\ndog chien\n",
    "lexicon.tsv": "cat\tchat\t0.5\nice cream\tglace\t0.25\nsummer\tété\t1.5\n",
    "words.txt": "cat\nété\ndog\n",
    "phrases.txt": "new york\nen été\nthe old dog\n",
    "similarity.tsv": "cat\tdog\t7.5\nété\tsun\t6.25\ncar\tcat\t1.5\n",
    "analogies.txt": ": seasons\nété chaud hiver froid\n: animals\ncat kitten dog puppy\n",
    "corpus.txt": "Le chat dort en été .\nLe chien , lui , court .\nle chat\n",
    "reference.txt": "Le chat dort en été.\nLe chien, lui, court.\nUn chat\n",
    "sentences.txt": "Le chat dort en été.\nLe chien, lui, court.\nUn chat\n",
    "codes": "c h 9\nch a 8\né t 7\nét é</w> 6\ncha t</w> 5\n",
    "vocabulary": "ch@@ 9\nété 7\nle 5\n",
    "opennmt.vocab": "ch@@\t9\nété\t7\nle\t5\n",
    "truecase": "the (9/10) The (1)\nParis (4/4)\nété (2/2)\n",
    "model.arpa": (
        "\\data\\\nngram 1=5\nngram 2=3\nngram 3=1\n\n\\1-grams:\n-2\t<unk>\n-99\t<s>\t-0.5\n-1\t</s>\n"
        "-0.7\tthe\t-0.3\n-0.9\tcafé\t-0.2\n\n\\2-grams:\n-0.2\t<s> the\t-0.1\n-0.3\tthe café\n-0.4\tcafé </s>\n\n"
        "\\3-grams:\n-0.1\t<s> the café\n\n\\end\\\n"
    ),
    "phrase-table": "le ||| the ||| 0.5 0.4 ||| 0-0\nle chat ||| the café ||| 0.2 1\nété ||| café ||| 1 1e-3\n",
    "reordering-table": "le ||| the ||| 0.6 0.2 0.2 0.5 0.3 0.2\nété ||| café ||| 0.1 0.1 0.8 0.3 0.3 0.4\n",
    "moses.ini": (
        "[weight]\nTranslationModel0= 0.2 0.3\nLM0= 0.5\nWordPenalty0= -1\nPhrasePenalty0= 0.2\nDistortion0= 0.3\n"
    ),
    "study.toml": (
        'title = "Été"\n\n[pairs.fr-en]\nmono = ["corpus.txt", "words.txt"]\nlangs = ["fr", "en"]\n'
        'test_dictionary = "dictionary.txt"\n\n[grids.a]\ndimensions = [20, 50]\nmethods = ["vecmap"]\n'
    ),
}


def _fasttext_model():
    arguments = struct.pack("<13id", 12, 2, 5, 5, 1, 5, 1, 2, 2, 7, 1, 3, 100, 1e-4)
    entries = b"".join(word.encode() + b"\0" + struct.pack("<qb", 9, 0) for word in ("cat", "été"))
    matrix = struct.pack("<?qq", False, 9, 2) + np.arange(18, dtype="<f4").tobytes()
    return fasttext.MAGIC + arguments + struct.pack("<iiiqq", 2, 2, 0, 18, -1) + entries + matrix


def _safetensors():
    header = json.dumps({"wte.weight": {"dtype": "F32", "shape": [3, 2], "data_offsets": [0, 24]}}).encode()
    return struct.pack("<Q", len(header)) + header + S.vectors.tobytes()


def _save_nmt_model(folder):
    shapes = {f"{part}.embeddings.make_embedding.emb_luts.0.weight": (2, 4) for part in ("encoder", "decoder")}
    shapes["encoder.transformer.0.feed_forward.w_1.weight"] = (8, 4)
    forms = [TextForm(lang, "true", Truecaser({"paris": "Paris"})) for lang in ("fr", "en")]
    weights = {name: np.ones(shape, np.float32) for name, shape in shapes.items()}
    Model(Settings(layers=1).sized(4), forms, b"a b 2\n", [["a", "b"]] * 2, 9, weights).save(folder)


def _stages(folder):
    stages = Stages(folder / "pipeline.json")
    stages.was_started("map", [], {})
    stages.run("map", list, inputs=[], settings={"seed": 0}, outputs=[])
    return stages


def write_samples(folder):
    for name, text in TEXTS.items():
        (folder / name).write_bytes(text.encode())
    for name in ("vectors.bin", "vectors.pth", "vectors.xlf", "vectors.vec.gz", "vectors.vec.xz", "vectors.vec.bz2"):
        save(S, folder / name)
    (folder / "fasttext.bin").write_bytes(_fasttext_model())
    (folder / "model.safetensors").write_bytes(_safetensors())
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": {"a": 0, "Ġb": 1, "Ġc": 2}}}))
    np.save(folder / "rows.npy", S.vectors)
    xlfast.align(S, T, method="procrustes", dictionary=S_TO_T, normalise=["unit"]).save(folder / "mapping.npz")
    xlfast.build_lexicon(S, T).write_table(folder / "lookup.npz")
    (folder / "report.json").write_text('{"verdict": "aligned", "fixed_target": true, "target": {"digest": "0f"}}')
    _save_nmt_model(folder)
    read_arpa(folder / "model.arpa", folder / "stored.lm")
    moses.read_table(folder / "phrase-table", folder / "stored.table", reordering=folder / "reordering-table")
    ModelFolder(folder, ("fr", "en"), {"tune": System("text", "induce", "tune")}).save()
    _stages(folder).finish({"languages": ["fr", "en"], "case": "lower", "truecase_models": ["a", "b"], "codes": None})


def _table(path):
    table = load(path, quiet=True)
    assert len(table.words) == len(table.vectors) > 0
    return table.words, table.vectors.tolist()


def _decoded(table, model):
    found = Decoder(table, model).nbest(SENTENCES, 3)
    moses.write_table(table, "/dev/null")
    model.write_arpa("/dev/null")
    return found.texts, found.totals.tolist()


def _with_model(path, model):
    return _decoded(PhraseTable(path.with_name("stored.table")), model)


def _with_table(path, phrases, reordering=None):
    table = moses.read_table(phrases, path.with_name("out"), reordering=reordering)
    return _decoded(table, LanguageModel(path.with_name("stored.lm")))


def _sentences(path):
    with read_sentences(path, open_matrix("rows", S.vectors), "utf-8", True) as sentences:
        return sentences.texts(sentences.of_line)


def _nmt_model(path):
    model = Model.load(path.parent)
    return model.settings, model.codes, model.tokens, {name: rows.tolist() for name, rows in model.weights.items()}


def _smt_model(path):
    model = ModelFolder.open(path.parent)
    return model.contents(), model.direction_from(None)


def _record(path):
    record = read_text_record(path.parent)
    _stages(path.parent)
    return record


def _study(path):
    study = read_study(path)
    return study.title, study.grids, list(study.pairs)


READERS = {
    **dict.fromkeys(["vectors.vec", "glove.txt", "vectors.bin", "vectors.pth", "vectors.xlf", "fasttext.bin"], _table),
    **dict.fromkeys(["vectors.vec.gz", "vectors.vec.xz", "vectors.vec.bz2", "model.safetensors"], _table),
    "tokenizer.json": lambda path: _table(path.parent),
    "dictionary.txt": lambda path: read_dictionary(path).pairs,
    "lexicon.tsv": lambda path: read_dictionary(path).pairs,
    "words.txt": lambda path: (read_words(path), read_word_list(path)),
    "phrases.txt": read_phrases,
    "similarity.tsv": read_rated_pairs,
    "analogies.txt": read_analogies,
    "corpus.txt": count_words,
    "reference.txt": lambda path: Segments.read(path, "the text", "utf-8").lines,
    "sentences.txt": _sentences,
    "codes": lambda path: Segmenter(path, path.with_name("vocabulary")).segment(SENTENCES),
    "vocabulary": read_vocabulary,
    "opennmt.vocab": lambda path: read_word_list(path, may_have_header=False),
    "truecase": lambda path: Truecaser.load(path).usual,
    "model.arpa": lambda path: _with_model(path, read_arpa(path, path.with_name("out"))),
    "stored.lm": lambda path: _with_model(path, LanguageModel(path)),
    "phrase-table": lambda path: _with_table(path, path),
    "reordering-table": lambda path: _with_table(path, path.with_name("phrase-table"), path),
    "stored.table": lambda path: _decoded(PhraseTable(path), LanguageModel(path.with_name("stored.lm"))),
    "moses.ini": moses.read_weights,
    "study.toml": _study,
    "rows.npy": lambda path: scale.topk(path, path, 2)[1].tolist(),
    "mapping.npz": lambda path: xlfast.Alignment.load(path).apply(S.vectors).tolist(),
    "lookup.npz": lambda path: Lexicon.load(path).translate(S.words),
    "model.npz": _nmt_model,
    "report.json": lambda path: read_report(path.parent),
    "model.json": _smt_model,
    "pipeline.json": _record,
}
