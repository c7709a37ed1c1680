import json

import click

from xlfast import __version__, backends
from xlfast.cli import options


@click.command()
@options.as_json
def command(as_json: bool) -> None:
    """List the back ends that this machine can run, and the one chosen."""
    facts = {
        "version": __version__,
        "device": backends.resolve_device("auto"),
        "kernel": backends.kernel_name(),
        "kernels": backends.kernel_names(),
        "threads": backends.thread_count(),
    }
    if as_json:
        click.echo(json.dumps(facts))
        return
    for name, value in facts.items():
        click.echo(f"{name:9}{', '.join(value) if isinstance(value, list) else value}")
