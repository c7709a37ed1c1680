import json
import time
from pathlib import Path
from typing import Any

import click

from xlfast.cli import options
from xlfast.cli.verdicts import exit_if_failed
from xlfast.mapping.methods import DEFAULT_CUTOFF, DEFAULT_METHOD, METHODS


def _word_count(_: click.Context, __: click.Parameter, text: str) -> int | None:
    if text == "all":
        return None
    if not text.isdecimal():
        raise click.BadParameter(f"{text!r} is neither a number of words nor 'all'")
    return int(text)


def _steps(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.argument("target")
@click.option("--out", required=True, metavar="DIR", help="Folder for the result.")
@click.option("--method", type=click.Choice(list(METHODS)), default=DEFAULT_METHOD)
@click.option(
    "-d", "--dictionary", "dictionaries", multiple=True, metavar="FILE", help="Known translations; one file a source."
)
@click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", callback=options.assignments, help="A method's setting."
)
@click.option(
    "--lexicon", default="50000", metavar="N|all", callback=_word_count, help="Words of each side in the lexicon."
)
@click.option("--spelling/--no-spelling", default=True, help="Allow or forbid every use of the words' forms.")
@click.option("--fixed-target", is_flag=True, help="Leave the target's vectors exactly as given.")
@click.option(
    "--normalise",
    "--normalize",
    metavar="STEP,...",
    callback=_steps,
    help="unit, center, unitdim, centeremb or none.  [default: the method's, usually unit,center,unit]",
)
@click.option(
    "--cutoff",
    type=click.IntRange(0),
    default=DEFAULT_CUTOFF,
    metavar="N",
    help="Words of each side held for training; 0 is all. Every word is mapped.",
)
@click.option("--resume/--restart", default=True, help="Continue an interrupted run in DIR, or discard it.")
@options.seed
@options.threads
@options.device
@options.encoding
@options.as_json
def command(
    sources: tuple[str, ...],
    target: str,
    out: str,
    dictionaries: tuple[str, ...],
    lexicon: int | None,
    resume: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Bring vector files into one space, with or without a dictionary.

    Writes source.vec, target.vec, mapping.npz, lexicon.tsv and report.json. With several sources, TARGET is a
    fixed pivot, and each source gets a subfolder. The exit status is 3 if an alignment seems to have failed.
    """
    from xlfast.mapping.options import Options
    from xlfast.workflow.mapping import map_files

    started = time.perf_counter()
    results = map_files(
        sources, target, out, Options(**choices), dictionaries=dictionaries, lexicon=lexicon, resume=resume
    )
    reports = {folder: alignment.report for folder, alignment in results.items()}
    if as_json:
        by_name = {folder.name: report for folder, report in reports.items()}
        click.echo(json.dumps(by_name if len(sources) > 1 else reports[Path(out)]))
    else:
        for folder, report in reports.items():
            _print_summary(folder, report)
        click.echo(f"Done in {time.perf_counter() - started:.1f} s")
    exit_if_failed(reports)


def _print_summary(folder: Path, report: dict[str, Any]) -> None:
    if report["dictionary"]:
        click.echo(f"Dictionary: {report['dictionary']['summary']}")
    click.echo(
        f"Mapped {report['source']['words']:,} source and {report['target']['words']:,} target words "
        f"to width {report['width']} in {click.format_filename(folder)} "
        f"(method {report['method']}, on {report['device']}{', resumed' if report['resumed'] else ''})"
    )
    click.echo(f"Verdict: {report['verdict']}")
