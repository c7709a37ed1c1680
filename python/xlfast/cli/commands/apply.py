from typing import Literal

import click

from xlfast.cli import options


@click.command()
@click.argument("mapping", metavar="DIR")
@click.argument("vectors", metavar="FILE")
@click.option("-o", "--out", default="-", metavar="FILE", help="Where to write; - is standard output.")
@click.option("--side", type=click.Choice(["source", "target"]), default="source", help="The language of FILE.")
@options.threads
@options.encoding
def command(mapping: str, vectors: str, out: str, side: Literal["source", "target"], encoding: str) -> None:
    """Map more vectors exactly as an earlier `xlfast map` would have.

    DIR is that run's folder, or its mapping.npz.
    """
    from xlfast.workflow.mapping import apply_file

    count = apply_file(mapping, vectors, out, side=side, encoding=encoding)
    click.echo(f"Mapped {count:,} words", err=True)
