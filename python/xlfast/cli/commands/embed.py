from typing import Any

import click

from xlfast.cli import options, text_options


@click.command()
@click.argument("sources", metavar="TEXT...", nargs=-1, required=True)
@click.option("--out", "outs", required=True, multiple=True, metavar="FILE", help="With --joint, one for each text.")
@click.option("--joint", is_flag=True, help="Train one model, and write each text's own words to its own file.")
@click.option("--phrases", metavar="FILE", help="Also train the phrases listed here, by the preset phrase2vec.")
@text_options.training
@options.seed
@options.encoding
@options.threads
def command(sources: tuple[str, ...], outs: tuple[str, ...], **choices: Any) -> None:
    """Train word vectors on tokenised text."""
    from xlfast.workflow.embedding import embed_files

    for out, table in zip(outs, embed_files(sources, outs, **text_options.given(choices)), strict=True):
        click.echo(f"{click.format_filename(out)}: {len(table):,} vectors of width {table.width}", err=True)
