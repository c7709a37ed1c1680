import json
from typing import Any

import click

from xlfast.cli import options


@click.command(no_args_is_help=True)
@click.argument("systems", nargs=-1, metavar="SYSTEM...")
@click.option(
    "-r", "--reference", "references", multiple=True, required=True, metavar="FILE", help="Repeat it for several."
)
@click.option("--lang", metavar="CODE", help="Language of the texts.  [default: from the reference's name]")
@click.option("--lowercase", is_flag=True, help="Ignore case.")
@click.option("--tokenize", metavar="NAME", help="sacreBLEU's: 13a, intl, zh, char or none.  [default: by language]")
@click.option("--tokenised", is_flag=True, help="The texts are tokenised, so multi-bleu takes them as they are.")
@click.option("--allow-subwords", is_flag=True, help="Score text that holds subword markers; implies --tokenised.")
@click.option("--resamples", type=int, default=1000, metavar="N", help="Resamples of the bootstrap.")
@click.option("--seed", type=int, default=12345, metavar="N", help="Seed of the bootstrap; sacreBLEU's by default.")
@options.encoding
@options.threads
@options.as_json
def command(systems: tuple[str, ...], references: tuple[str, ...], as_json: bool, **choices: Any) -> None:
    """Score translations by BLEU and chrF.

    Each further system is compared with the first by a paired bootstrap. With no system, reads standard input.
    """
    from xlfast.evaluation.bleu import compare_systems

    scores = compare_systems(systems or ["-"], *references, **choices)
    if as_json:
        click.echo(json.dumps({"systems": [system.as_dict() for system in scores]}))
        return
    for system in scores:
        heading = click.format_filename(system.name) + ("" if system.differences else " (baseline)")
        click.echo(f"{heading}\n{system}\n" if len(scores) > 1 else system)
    for label, metric in {"BLEU": "bleu", "chrF": "chrf", "multi-bleu": "multi_bleu"}.items():
        click.echo(f"{label} signature: {scores[0].signatures[metric]}")
