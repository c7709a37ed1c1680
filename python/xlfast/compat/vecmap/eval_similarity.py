"""VecMap's eval_similarity.py."""

import argparse
from pathlib import Path

from xlfast.compat.vecmap._evaluators import RULER, evaluator_parser, percentages
from xlfast.evaluation.similarity import SimilarityScores, read_rated_pairs, word_similarity
from xlfast.evaluation.statistics import share
from xlfast.io import load


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = evaluator_parser("eval_similarity", "Correlate cosines with rated word pairs.")
    add = parser.add_argument
    add("src_embeddings")
    add("trg_embeddings", nargs="?", help="the second words' vectors, if in another language")
    add("-i", "--input", nargs="+", default=["-"], help="files of rated pairs; standard input by default")
    add("-l", "--lowercase", action="store_true", help="lower-case the test words")
    add("--backoff", type=float, help="the similarity of a pair with an unknown word")
    for group in ("sim", "rel", "all"):
        add(f"--{group}", nargs="*", metavar="NAME", help=f"the sets to average as '{group}'")
    return parser.parse_args(arguments)


def _print_mean(scores: list[SimilarityScores], name: str) -> None:
    fields = ("Coverage", "Pearson", "Spearman")
    means = {field: share(sum(getattr(each, field.lower()) for each in scores), len(scores)) for field in fields}
    print(f"{percentages(**means)} | {name}")


def main(arguments: list[str]) -> None:
    flags = _parse(arguments)
    sets = [
        ("stdin" if path == "-" else Path(path).stem, read_rated_pairs(path, encoding=flags.encoding))
        for path in flags.input
    ]
    source = load(flags.src_embeddings, encoding=flags.encoding)
    target = load(flags.trg_embeddings, encoding=flags.encoding) if flags.trg_embeddings else None
    results = []
    for name, pairs in sets:
        scores = word_similarity(
            source, pairs, target, case="lower" if flags.lowercase else "exact", backoff=flags.backoff
        )
        _print_mean([scores], name)
        results.append((name, scores))
    if len(results) > 1:
        print(RULER)
        everything = [name for name, _ in results] if flags.all is None else flags.all
        for group, names in (("sim.", flags.sim), ("rel.", flags.rel), ("all", everything)):
            if names is not None:
                _print_mean([scores for name, scores in results if name in names], group)
