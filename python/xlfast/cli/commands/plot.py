"""`xlfast plot`."""

import click

from xlfast.cli import options


@click.command("plot")
@click.argument("result", metavar="DIR")
@click.argument("words", nargs=-1)
@click.option("--pairs", "--dictionary", metavar="FILE", help="Draw the first pairs of this dictionary.")
@click.option("--count", type=int, default=25, metavar="N", help="How many pairs to induce, or to take from --pairs.")
@click.option("--out", metavar="FOLDER", help="Where the pictures go.  [default: DIR]")
@click.option("--format", type=click.Choice(["png", "svg", "pdf"]), default="png")
@options.encoding
@options.threads
@options.device
def command(
    result: str,
    words: tuple[str, ...],
    pairs: str | None,
    count: int,
    out: str | None,
    format: str,
    encoding: str,
    device: str,
) -> None:
    """Draw a result of `xlfast map`: word pairs before and after, the training curve, and hubness.

    Source WORDS are drawn with their best translations. With no words and no --pairs, pairs are induced.
    """
    from xlfast.report.plotting import plot

    for path in plot(
        result, out, pairs=pairs, words=words, count=count, format=format, encoding=encoding, device=device
    ):
        click.echo(path)
