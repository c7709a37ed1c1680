import json
from typing import Any

import click

from xlfast.cli import options


@click.command(no_args_is_help=True)
@click.argument("source_text", metavar="SRC_TEXT")
@click.argument("target_text", metavar="TRG_TEXT")
@click.option("--src-embeddings", "source_embeddings", required=True, metavar="FILE", help="Raw or .npy; a row a line.")
@click.option("--trg-embeddings", "target_embeddings", required=True, metavar="FILE", help="The same for TRG_TEXT.")
@click.option("--output", "--out", required=True, metavar="FILE", help="Where to write; - is standard output.")
@click.option(
    "--mode",
    type=click.Choice(["mine", "score", "search"]),
    default="mine",
    help="Find pairs, score each line against the same line, or give each source line its best target.",
)
@click.option("-k", "--neighborhood", "--neighbourhood", "k", type=click.IntRange(1), default=4, help="Neighbours.")
@click.option("--margin", type=click.Choice(["absolute", "distance", "ratio"]), default="ratio", help="The score.")
@click.option("--retrieval", type=click.Choice(["fwd", "bwd", "max", "intersect"]), default="max", help="Which pairs.")
@click.option("--threshold", type=float, help="Keep the mined pairs that score above this.  [default: 0 for max]")
@click.option("--dim", type=click.IntRange(1), metavar="N", help="Width of raw vectors.  [default: 1024]")
@options.fp16
@click.option("--unify", is_flag=True, help="Count identical lines as one sentence.")
@click.option("--src-lang", default="source", metavar="CODE", help="A label for --verbose.")
@click.option("--trg-lang", default="target", metavar="CODE", help="A label for --verbose.")
@click.option("--gpu", is_flag=True, help="The same as --device cuda.")
@click.option("--verbose", is_flag=True, help="Count the sentences and the lines written.")
@options.encoding
@options.memory
@options.ray
@options.work
@options.threads
@options.device
@options.as_json
def command(src_lang: str, trg_lang: str, gpu: bool, verbose: bool, as_json: bool, **choices: Any) -> None:
    """Find the translations in two texts from their sentence vectors.

    It takes the flags of LASER's mine_bitexts.py, and writes the same lines: score, source and target.
    """
    from xlfast.mining import mine_files

    if gpu and not choices["device"].startswith("cuda"):
        choices["device"] = "cuda"
    report, output_is_taken = mine_files(**choices), choices["output"] == "-"
    if as_json:
        click.echo(json.dumps(vars(report)), err=output_is_taken)
    elif report.errors is not None:
        click.echo(f" - errors: {report.errors}={report.errors / report.written:.2%}", err=output_is_taken)
    if verbose:
        sentences = f"{report.sources:,} {src_lang} and {report.targets:,} {trg_lang} sentences"
        click.echo(f"Wrote {report.written:,} lines from {sentences}", err=True)
