"""What a user of each library would write. Run as `python -m MODULE FUNCTION ARGUMENT...`."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path


def _rewrite(source: str, out: str, change: Callable[[str], str]) -> None:
    with Path(source).open(encoding="utf-8", newline="\n") as lines, Path(out).open("w", encoding="utf-8") as file:
        file.writelines(change(line.removesuffix("\n")) + "\n" for line in lines)


def tokenise(source: str, out: str, lang: str) -> None:
    moses = import_module("sacremoses")
    normalise, split = moses.MosesPunctNormalizer(lang).normalize, moses.MosesTokenizer(lang).tokenize
    _rewrite(source, out, lambda line: " ".join(split(normalise(line), escape=False)))


def detokenise(source: str, out: str, lang: str) -> None:
    join = import_module("sacremoses").MosesDetokenizer(lang).detokenize
    _rewrite(source, out, lambda line: join(line.split()))


def unigram(source: str, out: str, pieces: str) -> None:
    trainer = import_module("sentencepiece").SentencePieceTrainer
    trainer.train(input=source, model_prefix=out, vocab_size=int(pieces), hard_vocab_limit=False, minloglevel=2)


def convert(source: str, out: str) -> None:
    import_module("gensim.models").KeyedVectors.load_word2vec_format(source).save_word2vec_format(out, binary=True)


def merge_phrases(source: str, out: str) -> None:
    models = import_module("gensim.models")
    phrases = models.Phrases(models.word2vec.LineSentence(source), threshold=100).freeze()
    _rewrite(source, out, lambda line: " ".join(phrases[line.split()]))


def word2vec(source: str, out: str, epochs: str) -> None:
    settings = {"vector_size": 300, "negative": 10, "sample": 1e-4, "alpha": 0.05, "epochs": int(epochs)}
    threads = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    model = import_module("gensim.models").Word2Vec(corpus_file=source, workers=threads, **settings)
    model.wv.save_word2vec_format(out)


def search(x: str, y: str, out: str, k: str) -> None:
    np, faiss = import_module("numpy"), import_module("faiss")
    np.savez(out, *faiss.knn(np.load(x), np.load(y), int(k), faiss.METRIC_INNER_PRODUCT))


def search_both(x: str, y: str, out: str, k: str) -> None:
    search(x, y, out, k)
    search(y, x, out, k)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
