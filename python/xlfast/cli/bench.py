"""The `xlfast-bench` program."""

import json
import secrets
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click

from xlfast.backends import resolve_device, using
from xlfast.cli import options
from xlfast.cli.main import CONTEXT_SETTINGS, run
from xlfast.io.scratch import scratch_folder

WRONG_ANSWERS = FAILED_CASES = 1

_USUAL_WORDS = {"csls": 20_000, "init": 4000, "induce": 20_000, "map": 40_000, "io": 200_000, "index": 200_000}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
_WORST_SHOWN = 10

_vecmap = click.option("--vecmap", type=_FOLDER, help="VecMap's folder, to run it as a peer.")


def _print_facts(facts: dict[str, Any]) -> None:
    click.echo(", ".join(f"{name} {value}" for name, value in facts.items()))


@click.group(context_settings=CONTEXT_SETTINGS)
def program() -> None:
    """Time xlfast beside the installed peers.

    `all` surveys every command and function. The others time one job at length, on your own files if you like.
    """


@click.command()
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
@_vecmap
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
def _one_job(
    vocab: int | None,
    ks: tuple[int, ...],
    queries: tuple[int, ...],
    metric: str,
    kernel: str | None,
    as_json: bool,
    **settings: Any,
) -> int:
    """Time this job, and check a sample of its answers against float64.

    The exit status is 1 if any answer is wrong.
    """
    from xlfast.bench import files, index, kernels
    from xlfast.bench.inputs import Inputs
    from xlfast.bench.results import Result, describe_machine

    case = str(click.get_current_context().info_name)
    if settings["target"] and not settings["source"]:
        raise click.UsageError("--target needs --source")
    if vocab is None and (settings["source"] is None or case in ("init", "induce")):
        vocab = _USUAL_WORDS[case]
    settings["device"] = resolve_device(settings["device"])
    results = []
    with using(kernel=kernel), scratch_folder() as scratch:
        machine = describe_machine(settings["device"]) | {"data": str(settings["source"] or "generated")}
        if not as_json:
            _print_facts(machine)
        inputs = Inputs(scratch, vocab, **settings)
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


for _name in _USUAL_WORDS:
    program.add_command(_one_job, _name)


@program.command("all")
@click.argument("patterns", nargs=-1, metavar="[CASE]...")
@click.option("--size", type=click.Choice(["small", "large"]), help="Run only this size.")
@click.option("--scale", type=click.FloatRange(0.1, 1000), default=1.0, help="Multiply the words and lines by this.")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="Of the inputs.  [default: a fresh one]")
@click.option("--peers/--no-peers", "with_peers", default=True, help="Time the peers, or xlfast alone.")
@_vecmap
@click.option("--muse", type=_FOLDER, help="MUSE's folder.")
@click.option("--fastbpe", type=_FILE, help="fastBPE's program, `fast`.")
@options.as_json
def _all(
    patterns: tuple[str, ...],
    size: str | None,
    seed: int | None,
    vecmap: Path | None,
    muse: Path | None,
    fastbpe: Path | None,
    as_json: bool,
    **settings: Any,
) -> int:
    """Time every command and public function on a small and a large generated input.

    A CASE is a pattern such as 'bpe-*' or 'topk()'. The exit status is 1 if a case ends in an error.
    """
    from xlfast.bench.results import describe_machine
    from xlfast.bench.survey.data import SIZES, Data
    from xlfast.bench.survey.running import select, survey

    cases, rows = select(patterns), []
    seed = secrets.randbelow(10**6) if seed is None else seed
    facts = describe_machine() | {"seed": seed}
    given = {"VecMap": vecmap, "MUSE": muse, "fastBPE": fastbpe and fastbpe.absolute()}
    show = partial(click.echo, err=as_json)

    def start(data: Data) -> None:
        facts[data.size] = str(data)
        show(f"\n{data.size}: {data}")

    if not as_json:
        _print_facts(facts)
    for each in [size] if size else SIZES:
        for row in survey(cases, each, seed=seed, given=given, on_start=start, **settings):
            rows.append(row)
            show(row)
    if compared := sorted((row for row in rows if row.ratio), key=lambda row: row.ratio or 0):
        show("\nThe worst ratios (* is scaled from a slice):")
        show("\n".join(map(str, compared[:_WORST_SHOWN])))
    if as_json:
        click.echo(json.dumps(facts | {"results": [row.as_dict() for row in rows]}))
    return FAILED_CASES if any(row.failed for row in rows) else 0


def main() -> None:
    sys.exit(run(program, "xlfast-bench"))
