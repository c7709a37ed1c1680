"""Skip-gram and CBOW with or without character n-grams, by fastText."""

import os
import re
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfast.backends import thread_count
from xlfast.corpus.extra import require
from xlfast.corpus.processes import run_in_process
from xlfast.corpus.tokens import TokenFile
from xlfast.embedding.settings import Training
from xlfast.errors import InputError
from xlfast.io.scratch import scratch_folder
from xlfast.progress import stage

_STANDARD_ERROR = 2
_PERCENT_DONE = re.compile(rb"Progress: *(\d+)\.")


def _train(arguments: dict[str, Any], seed: int, words: list[str], log: str) -> NDArray[np.float32]:
    fasttext = require("fasttext")
    fasttext.FastText.unsupervised_default["seed"] = seed % 2**31  # It is not accepted as an argument.
    os.dup2(os.open(log, os.O_WRONLY), _STANDARD_ERROR)  # fastText reports progress only there.
    try:
        model = fasttext.train_unsupervised(**arguments)
    except RuntimeError as error:
        raise InputError(f"fastText stopped: {error} A lower --rate may help.") from None
    # A view, as the table may take gigabytes. `get_word_vector` would scale each word to unit length.
    rows = np.asarray(model.f.getInputMatrix())
    return np.stack([rows[model.get_subwords(word)[1]].mean(axis=0) for word in words])


def train_fasttext(corpus: TokenFile, vocabulary: dict[str, int], settings: Training) -> NDArray[np.float32]:
    """Return the rows of fastText's `.vec` file: each averages the word's own vector and its n-grams'."""
    shortest, longest = settings.char_ngrams or (0, 0)
    arguments = {
        "input": str(corpus.path),
        "model": settings.model,
        "dim": settings.dim,
        "ws": settings.window,
        "minCount": settings.min_count,
        "epoch": settings.epochs_for(corpus.tokens),
        "neg": settings.negatives,
        "t": settings.sample or 1.0,
        "lr": settings.first_rate,
        "minn": shortest,
        "maxn": longest,
        "bucket": settings.buckets if longest else 0,
        "label": " ",  # No token starts with this, so none is taken for a class label.
        "thread": thread_count(),
        "verbose": 2,
    }
    with (
        scratch_folder() as folder,
        (folder / "log").open("x+b") as log,
        stage("training", total=100, unit="%") as advance,
    ):
        shown = 0

        def follow_log() -> None:
            nonlocal shown
            done = max([shown, *map(int, _PERCENT_DONE.findall(log.read()))])
            advance(done - shown)
            shown = done

        return run_in_process(partial(_train, arguments, settings.seed, list(vocabulary), log.name), follow_log)
