import json
from dataclasses import asdict
from typing import Any

import click

from xlfast.cli import options, text_options
from xlfast.cli.verdicts import FAILED
from xlfast.mapping.methods import DEFAULT_METHOD, METHODS


def _print_stage(name: str, ran: bool) -> None:
    click.echo(f"{name}: {'done' if ran else 'up to date'}", err=True)


@click.command()
@click.argument("source")
@click.argument("target")
@click.option("--out", required=True, metavar="DIR", help="Folder for the result and for each stage's files.")
@click.option("--langs", nargs=2, metavar="CODE CODE", help="[default: from the files' names]")
@click.option("--case", type=text_options.CASE, default="lower", help="Keep case, lower it, or truecase.")
@click.option("--subwords", type=click.Choice(["bpe", "unigram"]), help="Segment words, with joint codes.")
@click.option(
    "--merges",
    "--pieces",
    "subword_size",
    type=text_options.COUNT,
    metavar="N",
    help="Merges or pieces; implies --subwords bpe.  [default: 16000]",
)
@text_options.training
@click.option("--method", type=click.Choice(list(METHODS)), default=DEFAULT_METHOD, help="How to align.")
@click.option("-d", "--dictionary", metavar="FILE", help="Known translations.")
@options.seed
@options.threads
@options.device
@options.encoding
@options.as_json
def command(as_json: bool, **choices: Any) -> int:
    """Go from two raw texts to aligned vectors.

    Runs prepare, optional subwords, embed and map. When run again, it redoes only the stages whose inputs or
    settings have changed.
    """
    from xlfast.workflow.pipeline import pipeline

    if choices["subword_size"]:
        choices["subwords"] = choices["subwords"] or "bpe"
    result = pipeline(on_stage=_print_stage, **text_options.given(choices))
    if as_json:
        click.echo(json.dumps(asdict(result)))
    else:
        outcome = f"method {result.report['method']}, verdict: {result.report['verdict']}"
        click.echo(f"Wrote {click.format_filename(choices['out'])} ({outcome})")
    return FAILED if result.report["verdict"] == "failed" else 0
