from typing import Any

import click

from xlfast.cli import options, text_options


@click.group()
def command() -> None:
    """Find the phrases of a tokenised text."""


@command.command()
@text_options.source
@click.option(
    "--threshold", "thresholds", type=float, multiple=True, default=[100], help="Score to exceed; one for each pass."
)
@click.option("--min-count", type=text_options.COUNT, default=5, metavar="N", help="Rarer pairs are never joined.")
@text_options.out
@options.encoding
@options.threads
def merge(**choices: Any) -> None:
    """Join collocations as a_b, so that they are trained as words."""
    from xlfast.corpus.phrases import merge_phrases

    for number, joins in enumerate(merge_phrases(**choices), 1):
        click.echo(f"pass {number}: {joins:,} joins", err=True)


@command.command("list")
@click.argument("sources", metavar="TEXT...", nargs=-1, required=True)
@click.option(
    "--size",
    "sizes",
    type=click.IntRange(0),
    multiple=True,
    default=[400_000, 400_000],
    metavar="N",
    help="Bigrams to keep; again for trigrams, and so on.",
)
@click.option("--words", type=text_options.COUNT, default=200_000, metavar="N", help="Use the N most frequent words.")
@click.option("--min-count", type=text_options.COUNT, default=10, metavar="N", help="Leave out rarer phrases.")
@text_options.out
@options.encoding
@options.threads
def list_frequent(out: str, **choices: Any) -> None:
    """List the frequent n-grams, as an inventory for `xlfast embed --phrases`."""
    from xlfast.corpus.phrases import frequent_phrases, write_phrases
    from xlfast.io import check_outputs

    check_outputs(choices["sources"], [out])
    write_phrases(frequent_phrases(**choices), out)


@command.command()
@click.argument("vectors")
@click.option("--phrases", required=True, metavar="FILE", help="One phrase on each line.")
@text_options.out
@options.encoding
@options.threads
def average(vectors: str, phrases: str, out: str, encoding: str) -> None:
    """Add phrases to a vector file, each as the mean direction of its words."""
    from xlfast.embedding.phrases import average_phrases
    from xlfast.io import check_outputs, load, save

    check_outputs([vectors, phrases], [out])
    save(average_phrases(load(vectors, encoding=encoding), phrases, encoding=encoding), out)
