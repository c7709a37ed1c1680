import json

import click

from xlfast.cli import options


@click.command("evaluate")
@click.argument("source")
@click.argument("target")
@click.option("-d", "--dictionary", required=True, metavar="FILE", help="Test pairs, one on each line.")
@click.option("--retrieval", default="csls", metavar="RULE", help="csls, cosine, or hybrid (CSLS and spelling).")
@click.option("--neighbourhood", type=click.IntRange(1), default=10, metavar="K", help="Neighbours in CSLS's means.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Use only the first N words of each file.")
@options.encoding
@options.threads
@options.device
@options.as_json
def command(
    source: str,
    target: str,
    dictionary: str,
    retrieval: str,
    neighbourhood: int,
    limit: int | None,
    encoding: str,
    device: str,
    as_json: bool,
) -> None:
    """Score word translation between two aligned vector files."""
    from xlfast.evaluation import evaluate

    scores = evaluate(
        source,
        target,
        dictionary,
        retrieval=retrieval,
        neighbourhood=neighbourhood,
        limit=limit,
        encoding=encoding,
        device=device,
    )
    click.echo(json.dumps(scores.as_dict()) if as_json else str(scores))
