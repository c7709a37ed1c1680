from typing import Any

import click

from xlfast.cli import options, text_options


@click.command("translate")
@click.argument("folder", metavar="DIR")
@text_options.source
@text_options.out
@click.option("-r", "--reverse", is_flag=True, help="Translate from the target language.")
@click.option("--langs", nargs=2, metavar="CODE CODE", help="The folder's source and target.  [default: from it]")
@options.threads
@options.device
@options.encoding
def command(**choices: Any) -> None:
    """Translate raw text word by word.

    DIR is a result of `xlfast map` or `xlfast pipeline`. Unknown words, numbers and punctuation are copied.
    """
    from xlfast.smt import translate_words

    translate_words(**text_options.given(choices))
