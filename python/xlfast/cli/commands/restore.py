from typing import Any

import click

from xlfast.cli import options, text_options


@click.command()
@text_options.source
@click.option("--lang", metavar="CODE", help="[default: from the file's name]")
@text_options.out
@click.option("--case", type=text_options.CASE, default="keep", help="How the text was prepared.")
@click.option("--truecase-model", metavar="FILE", help="With --case lower, gives every word its usual case.")
@options.encoding
@options.threads
def command(**choices: Any) -> None:
    """Turn tokens back into readable text.

    Joins subwords, restores capitals and detokenises: the inverse of `xlfast prepare` and `xlfast bpe apply`.
    """
    from xlfast.corpus.restoration import restore

    restore(**choices)
