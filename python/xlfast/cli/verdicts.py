"""How a command ends once its alignments are written."""

from collections.abc import Mapping
from typing import Any

import click

FAILED = 3


def exit_if_failed(reports: Mapping[Any, Mapping[str, Any]]) -> None:
    """Say why and exit with status 3 if any of the reports, keyed by their folders, has a failed verdict."""
    failures = {folder: report for folder, report in reports.items() if report["verdict"] == "failed"}
    for folder, report in failures.items():
        click.echo(f"warning: {click.format_filename(folder)}: {report['explanation']}", err=True)
    if failures:
        raise click.exceptions.Exit(FAILED)
