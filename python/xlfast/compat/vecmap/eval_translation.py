"""VecMap's eval_translation.py."""

import argparse

import numpy as np

from xlfast.compat.vecmap._evaluators import evaluator_parser, percentages
from xlfast.errors import InputError
from xlfast.evaluation.retrieval import Settings
from xlfast.evaluation.translation import top_precision
from xlfast.io import load, read_dictionary

_RULES = {"nn": "cosine", "invnn": "inverted-nn", "invsoftmax": "inverted-softmax", "csls": "csls"}


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = evaluator_parser("eval_translation", "Score word translation between two aligned vector files.")
    add = parser.add_argument
    add("src_embeddings")
    add("trg_embeddings")
    add("-d", "--dictionary", default="-", help="the test pairs; standard input by default")
    add("--retrieval", default="nn", choices=_RULES)
    add("--inv_temperature", type=float, default=1.0, help="the inverted softmax's inverse temperature")
    add("--inv_sample", type=int, help="sum the inverted softmax over this many random source words")
    add("-k", "--neighborhood", type=int, default=10, help="neighbours in CSLS's means")
    add("--dot", action="store_true", help="use dot products, not cosines")
    add("--seed", type=int, default=0, help="of --inv_sample")
    add("--cuda", action="store_true", help="use the GPU")
    return parser.parse_args(arguments)


def main(arguments: list[str]) -> None:
    flags = _parse(arguments)
    if not flags.inv_temperature > 0 or (flags.inv_sample is not None and flags.inv_sample < 1):
        raise InputError("--inv_temperature and --inv_sample must be above 0")
    test = read_dictionary(flags.dictionary, encoding=flags.encoding)
    source, target = (load(path, encoding=flags.encoding) for path in (flags.src_embeddings, flags.trg_embeddings))
    if not any(left in source and right in target for left, right in test):
        print(percentages(Coverage=0, Accuracy=np.nan))
        return
    # NumPy's older generator draws the sample that VecMap does.
    draws = np.random.RandomState(flags.seed % 2**32)
    settings = Settings(
        neighbourhood=flags.neighborhood,
        temperature=1 / flags.inv_temperature,
        rivals=draws.randint(len(source), size=flags.inv_sample) if flags.inv_sample else None,
        unit=not flags.dot,
        device="cuda" if flags.cuda else "auto",
    )
    pairs = test.match(source, target).pairs
    (accuracy,) = top_precision(source, target, pairs, [1], retrieval=_RULES[flags.retrieval], settings=settings)
    print(percentages(Coverage=len(np.unique(pairs[:, 0])) / len({word for word, _ in test}), Accuracy=accuracy))
