import json

import click

from xlfast import __version__, backends, gpu
from xlfast.cli import options
from xlfast.errors import DeviceError


def _gpu_facts() -> dict[str, object]:
    try:
        found = gpu.devices()
    except DeviceError as error:
        return {"gpus": [], "no_gpu": str(error)}
    return {
        "gpus": [
            f"cuda:{i} {each.name} (sm_{each.capability}, {each.memory / 1e9:.0f} GB)" for i, each in enumerate(found)
        ]
    }


@click.command()
@options.as_json
def command(as_json: bool) -> None:
    """List the back ends that this machine can run, and the one chosen. An unproven one runs only when named."""
    facts = {
        "version": __version__,
        "device": backends.resolve_device("auto"),
        "kernel": backends.kernel_name(),
        "kernels": backends.kernel_names(),
        "threads": backends.thread_count(),
        **_gpu_facts(),
        "unproven": sorted(backends.UNPROVEN),
    }
    if as_json:
        click.echo(json.dumps(facts))
        return
    for name, value in facts.items():
        click.echo(f"{name:9}{(', '.join(value) or 'none') if isinstance(value, list) else value}")
