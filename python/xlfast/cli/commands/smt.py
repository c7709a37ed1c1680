import json
from dataclasses import asdict
from typing import Any

import click

from xlfast.cli import options, text_options
from xlfast.cli.verdicts import FAILED

_model = click.argument("folder", metavar="MODEL")
_source = click.option("--from", "source", metavar="CODE", help="Language to translate from.  [default: the first]")
_stage = click.option("--stage", metavar="NAME", help="Use this stage's system.  [default: the last]")
_beam = click.option("--beam", type=int, metavar="N", help="Hypotheses kept for each number of translated words.")
_distortion = click.option("--distortion-limit", type=int, metavar="N", help="Longest jump, in words.  [default: 6]")


def _print_stage(name: str, cost: object) -> None:
    click.echo(f"{name}: {cost or 'up to date'}", err=True)


def _search(choices: dict[str, Any]) -> Any:
    from xlfast.smt import Search

    return Search(**text_options.given({name: choices.pop(name) for name in ("beam", "distortion_limit")}))


@click.group()
def command() -> None:
    """Train and run phrase-based translation, with no parallel text."""


@command.command()
@click.argument("texts", nargs=-1, metavar="[TEXT TEXT]")
@click.option("--out", required=True, metavar="DIR", help="Folder for the model.")
@click.option("--langs", nargs=2, metavar="CODE CODE", help="[default: from the files' names]")
@click.option("--parallel", nargs=2, metavar="FILE FILE", help="Train a supervised system on this raw parallel text.")
@click.option("--preset", "name", default="default", metavar="NAME", help="default, or full for the paper's sizes.")
@click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="NAME=VALUE",
    callback=options.assignments,
    help="Change a setting of the preset, such as rounds, sentences, phrases or dim.",
)
@click.option("--until", metavar="STAGE", help="Stop after this stage.")
@click.option("--only", metavar="STAGE", help="Run this stage alone.")
@click.option("--overwrite", is_flag=True, help="Replace finished systems that came from other texts or settings.")
@options.seed
@options.threads
@options.device
@options.encoding
@options.as_json
def train(name: str, changes: dict[str, str], as_json: bool, **choices: Any) -> int:
    """Learn both directions from two raw monolingual texts.

    The stages are prepare, embed, map, words, language-models, induce and tune, then back-translate-N and round-N for
    each round. With --parallel they are prepare, align and supervised. When run again, it redoes only the stages
    whose inputs or settings have changed, but replaces a finished system only with --overwrite.
    """
    from xlfast import smt

    try:
        ran = smt.train(settings=smt.preset(name, **changes), on_stage=_print_stage, **text_options.given(choices))
    except smt.AlignmentFailed as error:
        click.echo(f"error: {error}", err=True)
        return FAILED
    costs = {stage: asdict(cost) for stage, cost in ran.items()}
    click.echo(json.dumps(costs) if as_json else f"Wrote {click.format_filename(choices['out'])}")
    return 0


@command.command()
@_model
@click.argument("text", default="-", metavar="[TEXT]")
@text_options.out
@_source
@_stage
@_beam
@_distortion
@options.threads
@options.encoding
def translate(**choices: Any) -> None:
    """Translate raw text, one line for each line."""
    from xlfast import smt

    search = _search(choices)
    smt.translate(search=search, **choices)


@command.command()
@_model
@click.argument("parallel", nargs=2, metavar="FILE FILE")
@click.option("--stage", "stages", multiple=True, metavar="NAME", help="Score only this stage; may be repeated.")
@_beam
@_distortion
@options.threads
@options.encoding
@options.as_json
def score(as_json: bool, **choices: Any) -> None:
    """Print each stage's BLEU, time and memory.

    The files are raw parallel text, in the order of the model's languages.
    """
    from xlfast import smt

    search = _search(choices)
    results = smt.score_stages(search=search, **choices)
    if as_json:
        click.echo(json.dumps({stage: result.as_dict() for stage, result in results.items()}))
        return
    directions = next(result.scores for result in results.values() if result.scores)
    click.echo(f"{'stage':18}" + "".join(f"{name:>9}" for name in [*directions, "seconds", "CPU s", "GB"]))
    for stage, result in results.items():
        cells = [f"{scores.bleu:.2f}" for scores in result.scores.values()] or [""] * len(directions)
        if cost := result.cost:
            cells += [f"{cost.seconds:.0f}", f"{cost.cpu_seconds:.0f}", f"{cost.peak_bytes / 1e9:.1f}"]
        click.echo(f"{stage:18}" + "".join(f"{cell:>9}" for cell in cells))


@command.command()
@_model
@click.option("--out", required=True, metavar="DIR", help="Folder for the files.")
@_source
@_stage
@options.threads
def export(**choices: Any) -> None:
    """Write one direction's tables, language model and weights in the formats of Moses."""
    from xlfast import smt

    for path in smt.export(**choices):
        click.echo(f"Wrote {click.format_filename(path)}")
