"""What MUSE's three scripts share: their flags, the experiment folder with its log, and how vectors are loaded."""

import argparse
import json
import logging
import os
import pickle
import secrets
import string
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Literal

import numpy as np

from xlfast.backends import resolve_device
from xlfast.dense import Indices
from xlfast.errors import InputError
from xlfast.io import Dictionary, Embeddings, StrPath, atomic_output, read_dictionary, stream
from xlfast.normalisation import Normaliser, fit_normaliser

Language = Literal["src", "tgt"]

_BOOLEANS = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}
_STEPS = {"center": "center", "renorm": "unit"}
_LEVELS = (logging.WARNING, logging.INFO, logging.DEBUG)
_ID_LENGTH = 10


def boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(_BOOLEANS)}")
    return _BOOLEANS[text.lower()]


def read_lower_case(path: StrPath) -> Dictionary:
    """Read a dictionary in lower case, as the vocabularies are."""
    given = read_dictionary(path)
    return replace(given, pairs=[(left.lower(), right.lower()) for left, right in given])


def common_parser(script: str, description: str, *, languages: tuple[str, str]) -> argparse.ArgumentParser:
    """Return a parser with the flags of all three scripts; `languages` are the default codes."""
    parser = argparse.ArgumentParser(f"xlfast muse {script}", description=description)
    add = parser.add_argument
    add("--verbose", type=int, default=2, help="2 debug, 1 info, 0 warnings")
    add("--exp_path", default="", help="where experiments go; ./dumped by default")
    add("--exp_name", default="debug", help="a folder in it")
    add("--exp_id", default="", help="this run's folder in that; random by default")
    add("--cuda", type=boolean, help="true needs a GPU; by default, whatever this build would choose")
    for language, code in zip(("src", "tgt"), languages, strict=True):
        add(f"--{language}_lang", default=code, help="language code")
        add(f"--{language}_emb", default="", help="vector file")
    add("--emb_dim", type=int, default=300, help="accepted; the files give the width")
    add("--max_vocab", type=int, default=200_000, help="words to load; -1 is all")
    add("--normalize_embeddings", default="", help="center and renorm, separated by commas")
    add("--dico_eval", default="default", help="the test dictionary")
    return parser


def _search_device(flags: argparse.Namespace) -> str:
    if flags.cuda is False:
        return "cpu"
    # Adversarial training needs only torch's GPU, and checks that.
    return "cuda" if flags.cuda and "adversarial" not in flags else "auto"


@dataclass(frozen=True)
class Experiment:
    """A run's flags, its folder and its log."""

    flags: argparse.Namespace
    folder: Path
    log: logging.Logger

    @property
    def device(self) -> str:
        return _search_device(self.flags)

    @property
    def data(self) -> Path:
        """MUSE's data folder: ./data, as when its scripts run in their checkout."""
        return Path("data")

    def default_dictionary(self, split: Literal["0-5000", "5000-6500"]) -> Path:
        return self.data / "crosslingual" / "dictionaries" / f"{self.flags.src_lang}-{self.flags.tgt_lang}.{split}.txt"

    def log_results(self, results: Mapping[str, float]) -> None:
        self.log.info("__log__:%s", json.dumps(results))

    def log_match(self, dictionary: Dictionary, source: Embeddings, target: Embeddings) -> Indices:
        """Return the row pairs of a dictionary whose words are both known, and log their count."""
        pairs = dictionary.match(source, target).pairs
        unknown = sum(left not in source for left, _ in dictionary), sum(right not in target for _, right in dictionary)
        self.log.info(
            "Found %i pairs of words in the dictionary (%i unique). "
            "%i other pairs contained at least one unknown word (%i in lang1, %i in lang2)",
            *(len(pairs), len(set(pairs[:, 0].tolist())), len(dictionary) - len(pairs), *unknown),
        )
        return pairs

    def load(self, language: Language) -> tuple[Embeddings, Normaliser]:
        """Return a language's first `max_vocab` distinct lower-cased words, normalised, and the normaliser."""
        limit = self.flags.max_vocab if self.flags.max_vocab > 0 else sys.maxsize
        seen: dict[str, None] = {}
        blocks = []
        for block in stream(getattr(self.flags, f"{language}_emb")):
            rows = []
            for row, word in enumerate(map(str.lower, block.words)):
                if word not in seen and len(seen) < limit:
                    seen[word] = None
                    rows.append(row)
            blocks.append(block.vectors if len(rows) == len(block) else block.vectors[rows])
            if len(seen) == limit:
                break
        self.log.info("Loaded %i pre-trained word embeddings.", len(seen))
        vectors = np.concatenate(blocks)
        normaliser = fit_normaliser(lambda: [vectors], _steps(self.flags))
        return Embeddings(seen, normaliser.apply(vectors, vectors)), normaliser


@contextmanager
def open_experiment(flags: argparse.Namespace) -> Iterator[Experiment]:
    """Check the common flags, create the folder with params.pkl and train.log, and log the flags."""
    _steps(flags)
    resolve_device(_search_device(flags))
    needed = ["src_emb", "tgt_emb"] if flags.tgt_lang else ["src_emb"]
    for name in needed if flags.dico_eval == "default" else [*needed, "dico_eval"]:
        if not os.path.exists(getattr(flags, name)):  # noqa: PTH110 (an empty Path is the current folder)
            raise InputError(f"--{name} needs a file, and there is none at {getattr(flags, name)!r}")

    name = flags.exp_id or "".join(secrets.choice(string.ascii_lowercase + string.digits) for _ in range(_ID_LENGTH))
    folder = Path(flags.exp_path or "dumped") / flags.exp_name / name
    folder.mkdir(parents=True)
    flags.exp_path = str(folder)
    with atomic_output(folder / "params.pkl") as file:
        pickle.dump(flags, file)

    log = logging.Logger("muse", logging.DEBUG)
    console = logging.StreamHandler()
    console.setLevel(_LEVELS[min(max(flags.verbose, 0), 2)])
    log_file = logging.FileHandler(folder / "train.log", encoding="utf-8", errors="surrogateescape")
    for handler in (console, log_file):
        handler.setFormatter(_Formatter())
        log.addHandler(handler)
    try:
        log.info("============ Initialized logger ============")
        log.info("\n".join(f"{name}: {value}" for name, value in sorted(vars(flags).items())))
        log.info("The experiment will be stored in %s", folder)
        yield Experiment(flags, folder, log)
    finally:
        log_file.close()


def _steps(flags: argparse.Namespace) -> list[str]:
    names = [name for name in flags.normalize_embeddings.split(",") if name]
    if unknown := [name for name in names if name not in _STEPS]:
        raise InputError(f"--normalize_embeddings takes center and renorm, not {unknown[0]!r}")
    return [_STEPS[name] for name in names]


class _Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__()
        self._started = time.time()

    def format(self, record: logging.LogRecord) -> str:
        elapsed = timedelta(seconds=round(record.created - self._started))
        prefix = f"{record.levelname} - {time.strftime('%x %X')} - {elapsed} - "
        return prefix + record.getMessage().replace("\n", "\n" + " " * len(prefix))
