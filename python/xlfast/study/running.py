"""`xlfast experiment`: check a study, run what is due, and write its results."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from xlfast.backends import MAX_THREADS, resolve_device
from xlfast.errors import InputError, MissingExtraError, XlfastWarning
from xlfast.io import StrPath, check_outputs
from xlfast.io.locks import locked
from xlfast.scale.cluster import RayAddress, connect
from xlfast.study.cells import Cell, plan_cells
from xlfast.study.config import Study, located, read_study
from xlfast.study.page import REPORT_FILE, write_page
from xlfast.study.results import RESULTS_FILE, TABLE_FILES, StudyResult, collect, write_results
from xlfast.study.scheduling import Workers, run_tasks
from xlfast.study.tasks import Outcome, Workspace
from xlfast.workflow.pipeline import RECORD_FILE
from xlfast.workflow.stages import read_record

_LOCK_FILE = "study.lock"
_RESULT_FILES = (RESULTS_FILE, REPORT_FILE, *TABLE_FILES.values())


def _planned(path: StrPath, data: StrPath | None) -> tuple[Study, list[Cell]]:
    study = read_study(path, data)
    with located(path):
        return study, plan_cells(study)


def study_cells(study: StrPath, *, data: StrPath | None = None) -> list[Cell]:
    """Check a study file and the files that it names, and return its cells without running any."""
    return _planned(study, data)[1]


def _check_folders(path: StrPath, study: Study, workspace: Workspace) -> None:
    out, inputs = workspace.root, [Path(path), *(file for pair in study.pairs.values() for file in pair.files())]
    check_outputs(inputs, [out / name for name in _RESULT_FILES])
    ours = [(out / pair / part).resolve() for pair in study.pairs for part in ("text", "parallel", "vectors", "models")]
    for file in (*inputs, *workspace.reuse):
        if any(map(file.resolve().is_relative_to, ours)):
            raise InputError(f"{file} is in a folder of the study's own files; choose another --out")
    if not (out / _LOCK_FILE).exists():
        if workspace.read_only:
            raise InputError(f"{out} holds no study to report on")
        if taken := [name for name in _RESULT_FILES if (out / name).exists()]:
            raise InputError(f"{out / taken[0]} is not a study's, and would be replaced; choose another --out")
    for folder in workspace.reuse:
        if not read_record(folder / RECORD_FILE)["stages"]:
            raise InputError(f"{folder} is not a folder written by xlfast pipeline")


def _claimed(out: Path) -> AbstractContextManager[None]:
    return locked(out / _LOCK_FILE, f"another study is running in {out}; --report-only shows how far it is")


def experiment(
    study: StrPath,
    out: StrPath,
    *,
    data: StrPath | None = None,
    jobs: int | None = None,
    reuse: Sequence[StrPath] = (),
    report_only: bool = False,
    device: str = "auto",
    ray: RayAddress = None,
    executor: Executor | None = None,
    on_task: Callable[[str, Outcome], object] = lambda name, outcome: None,
) -> StudyResult:
    """Run the cells of a study file that are due, and write JSON, CSV and an HTML report into the folder `out`.

    A cell that fails is a row with its error. `jobs` tasks run at once, in worker processes, on the cluster `ray` or on
    an `executor`; their workers must see the same files. By default that is one task, or one for each of the cluster's
    workers. `reuse` lists `pipeline` folders to take stages from. `report_only` runs no cell.
    """
    if jobs is not None and not 1 <= jobs <= MAX_THREADS:
        raise InputError(f"jobs must be between 1 and {MAX_THREADS}, not {jobs}")
    if ray and executor:
        raise InputError("give either ray or an executor, not both")
    if not ray:
        resolve_device(device)
    plan, cells = _planned(study, data)
    if not report_only and any(cell.kind == "translation" for cell in cells) and not find_spec("onmt"):
        raise MissingExtraError('initialisations need OpenNMT-py, which comes with: pip install ".[nmt]"')
    workspace = Workspace(Path(out).absolute(), [Path(folder).absolute() for folder in reuse], device, report_only)
    _check_folders(study, plan, workspace)

    outcomes: dict[str, Outcome] = {}
    with ExitStack() as stack:
        if not report_only:
            stack.enter_context(_claimed(workspace.root))
        threads = None
        if ray and not report_only:
            executor = cluster = stack.enter_context(connect(ray, device=device, jobs=jobs))
            jobs, threads = jobs or cluster.workers, cluster.threads
            workspace = replace(workspace, device=cluster.device)  # "auto" would take a GPU that Ray has not set aside.
        executor = executor or stack.enter_context(ThreadPoolExecutor(1) if report_only else Workers())
        tasks = [task for cell in cells for task in cell.tasks.values()]
        for name, outcome in run_tasks(tasks, workspace, executor, jobs or 1, threads):
            outcomes[name] = outcome
            on_task(name, outcome)
            for message in outcome.warnings:
                warnings.warn(f"{name}: {message}", XlfastWarning, stacklevel=2)
        result = collect(plan.title, plan.description, cells, outcomes)
        write_results(result, workspace.root)
        write_page(result, plan, workspace.root)
    return result
