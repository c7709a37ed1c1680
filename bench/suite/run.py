"""Run methods and seeds over a built suite and print the table. Finished runs are kept, and not repeated."""

import json
import time
import warnings
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Any

import click
from pairs import DEVELOPMENT, HELD_OUT, PAIRS, UNRELATED, Pair

import xlfast
from xlfast.cli import options
from xlfast.io import atomic_output

SUPERVISED = "supervised"  # VecMap's map, fitted on train.txt.
SOLVED = 0.9  # Of the supervised P@1.
# A verdict is wrong if it is "aligned" below the first, or "failed" above this share of the supervised P@1.
USELESS_P1 = 0.05
USEFUL_SHARE = 0.5

Run = dict[str, Any]


def measure(folder: Path, pair: Pair, method: str, seed: int) -> Run:
    source, target = xlfast.load(folder / "source.vec"), xlfast.load(folder / "target.vec")
    how = {"method": "vecmap", "dictionary": folder / "train.txt"} if method == SUPERVISED else {"method": method}
    start = time.process_time()  # Unlike the clock, it holds on a busy machine.
    alignment = xlfast.align(source, target, seed=seed, spelling=pair.spelling, **how)
    run = {"seconds": time.process_time() - start, "verdict": alignment.report.get("verdict"), "csls": 0.0}
    if pair.language is not None:
        for rule in ("csls", "hybrid") if pair.spelling else ("csls",):
            run[rule] = xlfast.evaluate(alignment.source, alignment.target, folder / "test.txt", retrieval=rule).p1
    return run


def run_missing(folder: Path, pair: Pair, method: str, seeds: int, again: bool) -> None:
    for seed in range(seeds):
        path = folder / "runs" / f"{method}.{seed}.json"
        if path.exists() and not again:
            continue
        run = measure(folder, pair, method, seed)
        path.parent.mkdir(exist_ok=True)
        with atomic_output(path) as file:
            file.write(json.dumps(run).encode())
        click.echo(f"{pair.name} {method} seed {seed}: {run}", err=True)


def finished(folder: Path, method: str) -> list[Run]:
    return [json.loads(path.read_bytes()) for path in sorted(folder.glob(f"runs/{method}.*.json"))]


def percent(runs: list[Run], rule: str) -> str:
    """The mean over seeds, with their range if they differ by a point or more."""
    values = [100 * run[rule] for run in runs if rule in run]
    if not values:
        return "-"
    spread = f" ({min(values):.1f}-{max(values):.1f})" if max(values) - min(values) >= 1 else ""
    return f"{mean(values):.1f}{spread}"


def method_cells(runs: list[Run]) -> list[str]:
    verdicts = Counter(run["verdict"] for run in runs if run["verdict"])
    return [
        percent(runs, "csls"),
        percent(runs, "hybrid"),
        ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items())) or "-",
        f"{mean(run['seconds'] for run in runs):.1f}" if runs else "-",
    ]


def is_wrong_verdict(run: Run, supervised: float) -> bool:
    if run["csls"] < USELESS_P1:
        return run["verdict"] == "aligned"
    return run["verdict"] == "failed" and run["csls"] > USEFUL_SHARE * supervised


def tally(suite: Path, pairs: list[Pair], method: str) -> str:
    tried = solved = wrong = 0
    for pair in pairs:
        runs = finished(suite / pair.name, method)
        supervised = max((run["csls"] for run in finished(suite / pair.name, SUPERVISED)), default=0)
        wrong += sum(is_wrong_verdict(run, supervised) for run in runs)
        if runs and pair.part != UNRELATED:
            tried += 1
            solved += mean(run["csls"] for run in runs) >= SOLVED * supervised
    reached = f"{solved} of {tried} pairs reach {SOLVED:.0%} of the supervised P@1; " if tried else ""
    return f"- {method}: {reached}{wrong} wrong verdicts"


def print_table(suite: Path, pairs: list[Pair], methods: tuple[str, ...]) -> None:
    header = [pairs[0].part, SUPERVISED, "hybrid"]
    header += [title for method in methods for title in (method, "hybrid", "verdicts", "CPU seconds")]
    rows = [header, ["---"] * len(header)]
    for pair in pairs:
        row = [pair.name, *method_cells(finished(suite / pair.name, SUPERVISED))[:2]]
        rows.append(row + [cell for method in methods for cell in method_cells(finished(suite / pair.name, method))])
    lines = [f"| {' | '.join(row)} |" for row in rows]
    click.echo("\n".join([*lines, "", *(tally(suite, pairs, method) for method in methods), ""]))


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("suite", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--method", "methods", multiple=True, default=("vecmap", "auto"), help="May be repeated.")
@click.option("--seeds", type=click.IntRange(0), default=3, help="Seeds of each method; 0 prints what is finished.")
@click.option(
    "--only",
    multiple=True,
    type=click.Choice([DEVELOPMENT, HELD_OUT, UNRELATED, *(pair.name for pair in PAIRS)]),
    metavar="NAME",
    help="A part or a pair; may be repeated.",
)
@click.option("--again", is_flag=True, help="Repeat the methods' finished runs.")
@options.threads
def main(suite: Path, methods: tuple[str, ...], seeds: int, only: tuple[str, ...], again: bool) -> None:
    warnings.simplefilter("ignore", xlfast.XlfastWarning)  # The table shows the verdicts.
    pairs = [pair for pair in PAIRS if not only or pair.name in only or pair.part in only]
    for pair in pairs:
        if pair.language is not None:
            run_missing(suite / pair.name, pair, SUPERVISED, 1, again=False)
        for method in methods:
            run_missing(suite / pair.name, pair, method, seeds, again)
    for part in dict.fromkeys(pair.part for pair in pairs):
        print_table(suite, [pair for pair in pairs if pair.part == part], methods)


if __name__ == "__main__":
    main()
