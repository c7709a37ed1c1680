"""The `xlfast-bench` program."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from xlfast.backends import resolve_device, using
from xlfast.cli import options
from xlfast.cli.main import CONTEXT_SETTINGS, run

WRONG_ANSWERS = 1

_USUAL_WORDS = {"csls": 20_000, "init": 4000, "induce": 20_000, "map": 40_000, "io": 200_000, "index": 200_000}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(context_settings=CONTEXT_SETTINGS)
@click.argument("case", type=click.Choice(list(_USUAL_WORDS)))
@click.option("--vocab", type=click.IntRange(2), metavar="N", help="Words of each side.  [default: the case's usual]")
@click.option("--dim", type=click.IntRange(1), default=300, metavar="N", help="Width of generated vectors.")
@click.option(
    "-k",
    "ks",
    type=click.IntRange(1),
    multiple=True,
    metavar="N",
    help="Neighbours to find; repeatable.  [default: 1 for csls; 1, 10, 100 for index]",
)
@click.option(
    "--queries",
    type=click.IntRange(1),
    multiple=True,
    default=(1, 32, 10_000),
    metavar="N",
    help="Queries in one search, for index; repeatable.",
)
@click.option("--metric", type=click.Choice(["ip", "cosine", "l2"]), default="ip", help="For index.")
@click.option("--source", type=_FILE, help="Your own vectors; for csls, already in the target's space.")
@click.option("--target", type=_FILE, help="The other side's vectors.")
@click.option("--dictionary", type=_FILE, help="Training pairs for your vectors, for induce and map.")
@click.option("--test-dictionary", type=_FILE, help="Test pairs, for map.  [default: the training pairs]")
@click.option("--unsupervised", is_flag=True, help="For map: use the dictionaries only to test.")
@click.option("--vecmap", type=_FOLDER, help="VecMap's folder, to run it as a peer.")
@click.option("--repeats", type=click.IntRange(1), default=5, metavar="N", help="Most runs; they stop after 10 s.")
@click.option(
    "--peer-seconds",
    type=click.FloatRange(0, 1e6, min_open=True),
    default=5.0,
    metavar="S",
    help="A library that would take longer is timed on a slice, and scaled.",
)
@click.option("--kernel", metavar="NAME", help="A CPU micro-kernel, as `xlfast info` lists them.")
@options.threads
@options.device
@options.as_json
def program(
    case: str,
    vocab: int | None,
    ks: tuple[int, ...],
    queries: tuple[int, ...],
    metric: str,
    kernel: str | None,
    as_json: bool,
    **settings: Any,
) -> int:
    """Time xlfast beside the installed peers, and check a sample of its answers against float64.

    The exit status is 1 if any answer is wrong.
    """
    from xlfast.bench import files, index, kernels
    from xlfast.bench.inputs import Inputs
    from xlfast.bench.results import Result, describe_machine

    if settings["target"] and not settings["source"]:
        raise click.UsageError("--target needs --source")
    if vocab is None and (settings["source"] is None or case in ("init", "induce")):
        vocab = _USUAL_WORDS[case]
    settings["device"] = resolve_device(settings["device"])
    results = []
    with using(kernel=kernel), tempfile.TemporaryDirectory(prefix="xlfast-bench-") as scratch:
        machine = describe_machine(settings["device"]) | {"data": str(settings["source"] or "generated")}
        if not as_json:
            click.echo(", ".join(f"{name} {value}" for name, value in machine.items()))
        inputs = Inputs(Path(scratch), vocab, **settings)
        cases: dict[str, Callable[[Inputs], Iterator[Result]]] = {
            "init": kernels.init_case,
            "induce": kernels.induce_case,
            "map": files.map_case,
            "io": files.io_case,
            "csls": lambda inputs: (result for k in ks or (1,) for result in kernels.csls_case(inputs, k)),
            "index": lambda inputs: index.index_case(inputs, metric, ks or (1, 10, 100), queries),
        }
        for result in cases[case](inputs):
            results.append(result)
            if not as_json:
                click.echo("\n".join(result.lines()))
    if as_json:
        click.echo(json.dumps(machine | {"results": [result.as_dict() for result in results]}))
    return WRONG_ANSWERS if any(result.wrong for result in results) else 0


def main() -> None:
    sys.exit(run(program, "xlfast-bench"))
