"""Skip-gram and CBOW on whole words, by gensim."""

import numpy as np
from numpy.typing import NDArray

from xlfast.backends import thread_count
from xlfast.corpus.extra import require
from xlfast.corpus.tokens import TokenFile
from xlfast.dense import serial_blas
from xlfast.embedding.settings import Training
from xlfast.progress import stage


def train_word2vec(corpus: TokenFile, vocabulary: dict[str, int], settings: Training) -> NDArray[np.float32]:
    models = require("gensim.models")
    epochs = settings.epochs_for(corpus.tokens)
    model = models.Word2Vec(
        sg=int(settings.model == "skipgram"),
        vector_size=settings.dim,
        window=settings.window,
        min_count=settings.min_count,
        negative=settings.negatives,
        sample=settings.sample,
        alpha=settings.first_rate,
        seed=settings.seed % 2**32,
        workers=thread_count(),
        sorted_vocab=False,
    )
    model.build_vocab_from_freq(dict(vocabulary))
    with stage("training", total=epochs, unit="epoch") as advance, serial_blas():
        reporter = require("gensim.models.callbacks").CallbackAny2Vec()
        reporter.on_epoch_end = lambda _: advance()
        model.train(corpus_file=str(corpus.path), total_words=corpus.tokens, epochs=epochs, callbacks=[reporter])
    vectors: NDArray[np.float32] = model.wv.vectors  # Unsorted, so in the order of `vocabulary`.
    return vectors
