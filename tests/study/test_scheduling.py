import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from dataclasses import dataclass

import xlfast
from xlfast.backends import thread_count
from xlfast.study.scheduling import Workers, run_tasks
from xlfast.study.tasks import Task, Workspace


@dataclass
class Call(Task):
    name: str = ""
    work: object = dict
    needs: tuple = ()
    shares: object = None

    def run(self, workspace, stages):
        self.work()
        return {"threads": thread_count()}


def outcomes_of(tasks, folder, jobs):
    with ThreadPoolExecutor(jobs) as executor, xlfast.using(threads=4):
        return dict(run_tasks(tasks, Workspace(folder), executor, jobs))


def test_tasks_run_side_by_side_with_the_threads_shared_out(tmp_path):
    calls, both = [], threading.Barrier(2, timeout=20)
    shared = Call("p/shared", lambda: calls.append(1))
    outcomes = outcomes_of([Call(f"p/{n}", both.wait, (shared,)) for n in "ab"], tmp_path, 2)
    assert {name: found.record["threads"] for name, found in outcomes.items()} == {"p/shared": 4, "p/a": 2, "p/b": 2}
    assert calls == [1]


def test_tasks_that_could_share_a_stage_take_turns(tmp_path):
    outcomes = outcomes_of([Call(f"p/{n}", shares="text") for n in "ab"], tmp_path, 2)
    assert [found.record["threads"] for found in outcomes.values()] == [4, 4]


def test_a_failure_reaches_only_what_needs_it(tmp_path):
    broken = Call("p/a", (tmp_path / "absent").read_text)
    outcomes = outcomes_of([Call("p/c", needs=(Call("p/b", needs=(broken,)),)), Call("p/d")], tmp_path, 1)
    assert outcomes["p/c"].error == f"p/a: {outcomes['p/a'].error}" and outcomes["p/d"].status == "done"


def test_a_dead_worker_takes_no_other_task_with_it():
    with Workers() as workers:
        living, dying = workers.submit(os.getpid), workers.submit(os._exit, 1)
        assert isinstance(dying.exception(), BrokenExecutor)
        assert living.result() == workers.submit(os.getpid).result() != os.getpid()


def test_finished_cells_survive_a_kill(toy, no_page):
    grid = '[grids.a]\ndimensions = [20, 18, 16]\nmethods = ["procrustes"]'
    command = [sys.executable, "-m", "xlfast", "experiment", toy.file(grid), "--out", toy.out, "--threads", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        assert any("lexicon: done" in line for line in process.stderr)
        os.killpg(process.pid, signal.SIGKILL)
    assert len(toy.run(grid).cells("done")) == 3
    assert toy.ran and not any("default-20" in name for name in toy.ran)
