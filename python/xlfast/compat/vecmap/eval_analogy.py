"""VecMap's eval_analogy.py."""

from xlfast.compat.vecmap._evaluators import RULER, evaluator_parser, percentages
from xlfast.evaluation.analogy import analogies


def main(arguments: list[str]) -> None:
    parser = evaluator_parser("eval_analogy", "Score word analogies.")
    add = parser.add_argument
    add("embeddings")
    add("-t", "--threshold", type=int, default=0, help="use only this many words; 0 is all")
    add("-i", "--input", default="-", help="the questions; standard input by default")
    add("-v", "--verbose", action="store_true", help="print each category")
    add("-l", "--lowercase", action="store_true", help="lower-case the test words")
    flags = parser.parse_args(arguments)

    scores = analogies(
        flags.embeddings,
        flags.input,
        limit=flags.threshold if flags.threshold > 0 else None,
        case="lower" if flags.lowercase else "exact",
        encoding=flags.encoding,
    )
    if flags.verbose:
        for name, tally in scores.categories.items():
            print(f"{percentages(Coverage=tally.coverage, Accuracy=tally.accuracy)} | {name}")
        print(RULER)
    kinds = f"{percentages(sem=scores.semantic.accuracy)}, {percentages(syn=scores.syntactic.accuracy)}"
    print(f"{percentages(Coverage=scores.total.coverage, Accuracy=scores.total.accuracy)} ({kinds})")
