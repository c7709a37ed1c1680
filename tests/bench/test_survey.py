import inspect
import json
from importlib import import_module

import click
import pytest

import xlfast
from xlfast.bench.survey import running
from xlfast.bench.survey.commands import COMMANDS, Command
from xlfast.bench.survey.functions import FUNCTIONS, Function
from xlfast.bench.timing import run
from xlfast.cli import bench, main
from xlfast.corpus.extra import require

# Results, settings and switches, which do no work.
PLAIN = {
    *("Embeddings", "Induction", "Limits", "Neighbours", "Pairs", "show_progress", "using"),
    *("nmt.Settings", "nmt.preset", "smt.Search", "smt.Settings", "smt.preset", "study.StudyResult"),
}


def command_lines(command, start=""):
    if not isinstance(command, click.Group):
        return [start]
    context = click.Context(command)
    names = command.list_commands(context)
    return [line for name in names for line in command_lines(command.get_command(context, name), f"{start}{name} ")]


def survey(capsys, *arguments):
    status = main.run(bench.program, "xlfast-bench", ["all", *arguments, "--size", "small", "--scale", "0.2", "--json"])
    return status, {row["case"]: row for row in json.loads(capsys.readouterr().out)["results"]}


def test_every_command_has_a_case():
    timed = [f"{case.line} " for case in COMMANDS]
    assert [line for line in command_lines(main.program) if not any(each.startswith(line) for each in timed)] == []


def test_every_public_function_has_a_case():
    public = {name: getattr(xlfast, name) for name in xlfast.__all__} | {"sklearn.KNeighborsTransformer": None}
    for package in ("nmt", "smt", "study"):
        module = import_module(f"xlfast.{package}")
        public |= {f"{package}.{name}": getattr(module, name) for name in module.__all__}
    working = {name for name, item in public.items() if not (inspect.isclass(item) and issubclass(item, Exception))}
    timed = {case.name.partition("-")[0] for case in FUNCTIONS}.union(*(case.calls.split() for case in COMMANDS))
    assert timed == working - PLAIN


def test_a_command_and_a_function_run_beside_their_peers(capsys):
    status, rows = survey(capsys, "bpe-undo", "count_*")
    assert (status, list(rows)) == (0, ["bpe-undo", "count_words()"])
    for row in rows.values():
        assert row["ratio"] == pytest.approx(row["peers"][0]["seconds"] / row["seconds"])


def test_a_missing_extra_is_skipped_and_an_error_fails(capsys, monkeypatch):
    monkeypatch.setattr(running, "COMMANDS", [Command("broken", "convert absent.vec {out}")])
    monkeypatch.setattr(running, "FUNCTIONS", [Function("absent", lambda data: require("no_such_module", "plot"))])
    status, rows = survey(capsys)
    assert status == 1
    assert "absent.vec" in rows["broken"]["failed"]
    assert rows["absent()"]["skipped"] == 'this needs no_such_module, which comes with: pip install ".[plot]"'


def test_a_pattern_that_matches_nothing_is_refused(capsys):
    assert main.run(bench.program, "xlfast-bench", ["all", "topk"]) == 2
    assert "topk()" in capsys.readouterr().err


def test_a_programs_memory_leaves_out_its_parents():
    held = b"x" * 100_000_000
    assert run("true").peak_bytes < len(held) / 2
