from typing import Any

import click

from xlfast.cli import options, text_options

_sources = click.argument("sources", metavar="TEXT...", nargs=-1, required=True)


@click.group()
def command() -> None:
    """Learn, apply and undo subword segmentation, in fastBPE's formats."""


@command.command()
@_sources
@click.option("--method", type=click.Choice(["bpe", "unigram"]), default="bpe")
@click.option(
    "--merges",
    "--pieces",
    "size",
    type=text_options.COUNT,
    default=16_000,
    metavar="N",
    help="Merges for bpe, or pieces for unigram.",
)
@text_options.out
@options.encoding
@options.threads
def learn(sources: tuple[str, ...], method: str, size: int, out: str, encoding: str) -> None:
    """Learn codes on one or more tokenised texts together."""
    from xlfast.corpus.subwords import learn_subwords

    learn_subwords(sources, out, method=method, size=size, encoding=encoding)


@command.command()
@text_options.source
@click.option("--codes", required=True, metavar="FILE", help="BPE codes or a unigram model.")
@text_options.vocabulary
@text_options.out
@options.encoding
@options.threads
def apply(**choices: Any) -> None:
    """Split the words of a tokenised text into pieces."""
    from xlfast.corpus.subwords import apply_subwords

    apply_subwords(**choices)


@command.command()
@_sources
@click.option("--min-count", type=text_options.COUNT, default=1, metavar="N", help="Leave out rarer tokens.")
@text_options.out
@options.encoding
@options.threads
def vocab(sources: tuple[str, ...], min_count: int, out: str, encoding: str) -> None:
    """List the tokens of one or more texts, with their counts."""
    from xlfast.corpus.vocabulary import count_words, write_vocabulary
    from xlfast.io import check_outputs

    check_outputs(sources, [out])
    write_vocabulary(count_words(sources, min_count=min_count, encoding=encoding), out)


@command.command()
@text_options.source
@text_options.out
@options.encoding
def undo(**choices: Any) -> None:
    """Join pieces into words again."""
    from xlfast.corpus.subwords import undo_subwords

    undo_subwords(**choices)
