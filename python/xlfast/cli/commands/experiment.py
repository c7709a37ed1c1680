import json
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from xlfast.backends import MAX_THREADS
from xlfast.cli import options

if TYPE_CHECKING:
    from xlfast.study.tasks import Outcome

CELLS_FAILED = 4


def _print_task(name: str, outcome: "Outcome") -> None:
    record = outcome.record
    if outcome.status == "error" and "cause" not in record:
        click.echo(f"error: {name}: {outcome.error}", err=True)
    elif outcome.ran:
        figures = [f"verdict: {record['verdict']}"] if "verdict" in record else []
        figures += [f"P@1 {record['p1']:.1%}"] if record.get("p1") is not None else []
        figures += [f"BLEU {record['bleu']:.2f}"] if "bleu" in record else []
        click.echo(f"{name}: {', '.join(['done', *figures])}", err=True)


def _list_cells(study: str, data: str | None, as_json: bool) -> None:
    from xlfast.study import study_cells

    cells = study_cells(study, data=data)
    if as_json:
        click.echo(json.dumps({"cells": [{"kind": cell.kind, "cell": cell.name, **cell.place} for cell in cells]}))
        return
    for cell in cells:
        click.echo(f"{cell.kind:11}  {cell.name}")
    counts = Counter(cell.kind for cell in cells)
    click.echo(f"{counts['lexicon']} lexicon cells and {counts['translation']} translation cells", err=True)


@click.command(no_args_is_help=True)
@click.argument("study")
@click.option("--out", metavar="DIR", help="Folder for the results and for each stage's files.")
@click.option("--data", metavar="DIR", help="Where the study's relative paths start.  [default: its key data]")
@click.option(
    "--jobs", type=click.IntRange(1, MAX_THREADS), metavar="N", help="Cells at once.  [default: 1, or Ray's workers]"
)
@click.option("--reuse", multiple=True, metavar="DIR", help="A pipeline's folder to take finished stages from.")
@click.option("--dry-run", is_flag=True, help="Check the study and list its cells.")
@click.option("--report-only", is_flag=True, help="Report on the finished cells, even while the study runs.")
@options.ray
@options.threads
@options.device
@options.as_json
def command(study: str, out: str | None, data: str | None, dry_run: bool, as_json: bool, **choices: Any) -> int:
    """Run a TOML grid of lexicon and translation experiments, and report on it.

    When run again, it redoes only what is new or changed. The exit status is 4 if a cell ended in an error.
    """
    if dry_run:
        _list_cells(study, data, as_json)
        return 0
    if out is None:
        raise click.UsageError("give a folder with --out, or add --dry-run")
    from xlfast.study import experiment

    result = experiment(study, out, data=data, on_task=_print_task, **choices)
    counts = {status: len(result.cells(status)) for status in ("done", "error", "pending")}
    if as_json:
        click.echo(json.dumps(vars(result)))
    else:
        summary = ", ".join(f"{status} {count}" for status, count in counts.items() if count)
        click.echo(f"Wrote {click.format_filename(out).rstrip('/')}/report.html (cells: {summary})")
    return CELLS_FAILED if counts["error"] else 0
