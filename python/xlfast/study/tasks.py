"""A task is a picklable piece of a study that owns one folder. Running it again redoes only what has changed."""

import json
import traceback
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from xlfast.backends import using
from xlfast.errors import XlfastError, XlfastWarning
from xlfast.io import atomic_output
from xlfast.progress import show_progress
from xlfast.workflow.pipeline import RECORD_FILE
from xlfast.workflow.stages import StageDue, Stages

Record = dict[str, Any]


def write_json(record: object, path: Path) -> None:
    with atomic_output(path) as file:
        file.write(json.dumps(record, indent=1).encode() + b"\n")


@dataclass(frozen=True)
class Workspace:
    """Where tasks run. `reuse` holds `xlfast pipeline` folders whose finished stages are taken over."""

    root: Path
    reuse: Sequence[Path] = ()
    device: str = "auto"
    read_only: bool = False


class Task(ABC):
    @property
    @abstractmethod
    def name(self) -> str:
        """The task's folder, inside the study's. It starts with the pair's name."""

    @property
    def needs(self) -> Sequence["Task"]:
        return ()

    @property
    def shares(self) -> object:
        """Tasks with one such key, other than None, take turns, so that the later ones can reuse a stage."""
        return None

    @abstractmethod
    def run(self, workspace: Workspace, stages: Stages) -> Record:
        """Bring the folder up to date, and return what the study's results should say of it."""


@dataclass(frozen=True)
class Outcome:
    """How a task ended. `ran` is false if it had nothing to do, and "pending" is for a read-only workspace."""

    status: Literal["done", "error", "pending"]
    record: Record = field(default_factory=dict)
    ran: bool = False
    error: str | None = None
    warnings: Sequence[str] = ()


def _stages(task: Task, workspace: Workspace, ran: list[bool]) -> Stages:
    record = workspace.root / task.name / RECORD_FILE
    in_other_pairs = set(workspace.root.glob(f"*/{task.name.partition('/')[2]}/{RECORD_FILE}")) - {record}
    donors = [*(folder / RECORD_FILE for folder in workspace.reuse), *sorted(in_other_pairs)]
    return Stages(record, lambda _, has_run: ran.append(has_run), donors=donors, read_only=workspace.read_only)


def perform(task: Task, workspace: Workspace, threads: int, progress: bool) -> Outcome:
    """Run a task, in whichever process. Its failure is an outcome, not an exception."""
    ran: list[bool] = []
    with using(threads=threads), show_progress(progress), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", XlfastWarning)
        try:
            record = task.run(workspace, _stages(task, workspace, ran))
        except StageDue:
            return Outcome("pending")
        except (XlfastError, OSError) as error:
            return Outcome("error", error=str(error))
        except Exception as error:
            return Outcome("error", error=f"{type(error).__name__}: {error}", warnings=[traceback.format_exc()])
    ours = (str(warning.message) for warning in caught if warning.category is XlfastWarning)
    return Outcome("done", record, any(ran), warnings=list(dict.fromkeys(ours)))
