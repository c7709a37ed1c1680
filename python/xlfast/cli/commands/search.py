from typing import Any

import click

from xlfast.cli import options


@click.command(no_args_is_help=True)
@click.argument("x", metavar="QUERIES")
@click.argument("y", metavar="CANDIDATES")
@click.option("--out", required=True, metavar="DIR", help="Folder for scores.npy and indices.npy.")
@click.option("-k", type=click.IntRange(1), default=10, help="Neighbours of each row.")
@click.option("--metric", type=click.Choice(["ip", "cosine", "csls"]), default="ip", help="ip is the dot product.")
@click.option("--neighbourhood", type=click.IntRange(1), default=10, metavar="N", help="Of CSLS.")
@click.option("--both", is_flag=True, help="Also search the queries for each candidate, in the same sweep.")
@click.option("--dim", type=click.IntRange(1), metavar="N", help="Width of raw vectors.")
@options.fp16
@options.memory
@options.ray
@options.work
@options.threads
@options.device
def command(**choices: Any) -> None:
    """Find exact nearest neighbours between two .npy or raw files of any size."""
    from xlfast.scale import search_files

    search_files(**choices)
