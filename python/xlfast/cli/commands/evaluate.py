"""`xlfast evaluate`: word translation, unless the first argument names another evaluation."""

import json
from typing import TYPE_CHECKING

import click

from xlfast.cli import options, text_options

if TYPE_CHECKING:
    from xlfast.evaluation.statistics import Scores

_PLAIN_RULES = ["csls", "cosine", "euclidean", "softmax", "inverted-nn", "inverted-softmax"]

_limit = click.option("--limit", type=click.IntRange(1), metavar="N", help="Use only the first N words of each file.")


class _Evaluations(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if args and args[0] in self.commands else ["translation", *args])


@click.group("evaluate", cls=_Evaluations)
def command() -> None:
    """Score word translation, similarity, analogies, sentence retrieval or classifier transfer."""


def _show(scores: "Scores", as_json: bool) -> None:
    click.echo(json.dumps(scores.as_dict()) if as_json else str(scores))


@command.command(
    no_args_is_help=True,
    epilog="The other evaluations are: xlfast evaluate similarity | analogy | sentences | transfer.",
)
@click.argument("source")
@click.argument("target")
@click.option("-d", "--dictionary", required=True, metavar="FILE", help="Test pairs, one on each line.")
@click.option(
    "--retrieval", type=click.Choice([*_PLAIN_RULES, "hybrid"]), default="csls", help="Hybrid adds spelling to CSLS."
)
@click.option("--neighbourhood", type=click.IntRange(1), default=10, metavar="K", help="Neighbours in CSLS's means.")
@click.option("--temperature", type=float, metavar="T", help="Of the two softmax rules.  [default: fitted]")
@text_options.word_lists
@_limit
@options.encoding
@options.threads
@options.device
@options.as_json
def translation(
    source: str,
    target: str,
    dictionary: str,
    retrieval: str,
    neighbourhood: int,
    temperature: float | None,
    words: tuple[str, str] | None,
    codes: str | None,
    vocabulary: str | None,
    limit: int | None,
    encoding: str,
    device: str,
    as_json: bool,
) -> None:
    """Score word translation between two aligned vector files. The word `translation` may be left out."""
    from xlfast.evaluation.word_lists import evaluate_any_model

    scores = evaluate_any_model(
        source,
        target,
        dictionary,
        words=words,
        codes=codes,
        vocabulary=vocabulary,
        retrieval=retrieval,
        neighbourhood=neighbourhood,
        temperature=temperature,
        limit=limit,
        encoding=encoding,
        device=device,
    )
    _show(scores, as_json)


@command.command(no_args_is_help=True)
@click.argument("vectors")
@click.argument("target", required=False)
@click.option("--pairs", required=True, metavar="FILE", help="Lines of two words and a rating.")
@options.encoding
@options.threads
@options.as_json
def similarity(vectors: str, target: str | None, pairs: str, encoding: str, as_json: bool) -> None:
    """Correlate cosines with rated word pairs. With an aligned TARGET file, second words come from it."""
    from xlfast.evaluation import word_similarity

    _show(word_similarity(vectors, pairs, target, encoding=encoding), as_json)


@command.command(no_args_is_help=True)
@click.argument("vectors")
@click.option("--questions", required=True, metavar="FILE", help="Lines of four words, after lines ': category'.")
@_limit
@options.encoding
@options.threads
@options.device
@options.as_json
def analogy(vectors: str, questions: str, limit: int | None, encoding: str, device: str, as_json: bool) -> None:
    """Score analogies: a is to b as c is to d."""
    from xlfast.evaluation import analogies

    _show(analogies(vectors, questions, limit=limit, encoding=encoding, device=device), as_json)


@command.command(no_args_is_help=True)
@click.argument("source")
@click.argument("target")
@click.option("--text", required=True, nargs=2, metavar="SOURCE TARGET", help="Parallel text, matching line by line.")
@click.option("--retrieval", type=click.Choice(_PLAIN_RULES), default="csls")
@options.encoding
@options.threads
@options.device
@options.as_json
def sentences(
    source: str, target: str, text: tuple[str, str], retrieval: str, encoding: str, device: str, as_json: bool
) -> None:
    """Find each sentence's translation through two aligned vector files."""
    from xlfast.evaluation import sentence_retrieval

    _show(sentence_retrieval(source, target, *text, retrieval=retrieval, encoding=encoding, device=device), as_json)


@command.command(no_args_is_help=True)
@click.argument("train_vectors")
@click.argument("test_vectors")
@click.option("--train", required=True, nargs=2, metavar="TEXT LABELS", help="In the language of TRAIN_VECTORS.")
@click.option("--test", required=True, nargs=2, metavar="TEXT LABELS", help="In the language of TEST_VECTORS.")
@click.option(
    "--unmapped", nargs=2, metavar="TRAIN TEST", help="The control's vector files.  [default: a random rotation]"
)
@options.encoding
@options.threads
@options.as_json
def transfer(
    train_vectors: str,
    test_vectors: str,
    train: tuple[str, str],
    test: tuple[str, str],
    unmapped: tuple[str, str] | None,
    encoding: str,
    as_json: bool,
) -> None:
    """Train a text classifier in one language, and test it in another through two aligned vector files."""
    from xlfast.evaluation import classifier_transfer

    _show(classifier_transfer(train_vectors, test_vectors, train, test, unmapped=unmapped, encoding=encoding), as_json)
