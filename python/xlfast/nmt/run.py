"""The training loop: stretches of updates, each followed by a validation and a checkpoint."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xlfast.dense import Indices
from xlfast.io.archive import Arrays, read_archive, write_archive
from xlfast.nmt.agreement import lexicon_accuracy
from xlfast.nmt.batches import Pairs
from xlfast.nmt.runtime import opennmt, seed_torch
from xlfast.nmt.settings import Settings
from xlfast.nmt.tables import Rows
from xlfast.progress import stage

_KIND, _VERSION = "xlfast NMT checkpoint", 1
_BEST = "best/"

Validation = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """All that decides a run's result. `rows` is empty for a random start; `lexicon` is only measured against."""

    settings: Settings
    tokens: list[list[str]]
    train: Pairs
    dev: Pairs
    rows: Sequence[Rows]
    lexicon: Indices


def checkpoint_digest(path: Path) -> str:
    """Return the digest of the task that a checkpoint belongs to."""
    return str(read_archive(path, _KIND, _VERSION)[0].get("digest"))


def kept_validation(history: Sequence[Validation], settings: Settings) -> Validation:
    """Return the validation whose weights make the model. Accuracy follows BLEU better than perplexity does."""
    return max(reversed(history[1:]), key=lambda entry: entry["accuracy"]) if settings.keep_best else history[-1]


def run(
    task: Task, checkpoint: Path, digest: str, device: Any, on_validation: Callable[[Validation], object]
) -> tuple[Arrays, list[Validation]]:
    """Train, from `checkpoint` if it exists, and return the kept weights and every validation."""
    settings = task.settings
    with opennmt(), stage("Training", total=settings.steps) as advance:
        from xlfast.nmt import network
        from xlfast.nmt.learner import Learner

        seed_torch(settings.seed)
        model = network.build(settings, task.tokens)
        network.initialise(model, settings, task.rows, task.train.target)
        learner = Learner(model, settings, task.rows, device, advance)

        def validate(**figures: float) -> Validation:
            perplexity, accuracy = learner.validate(map(task.dev.batch, task.dev.epoch(0, 0)))
            source, target = learner.tables()
            scores = {"perplexity": perplexity, "accuracy": accuracy}
            return {
                "step": learner.step,
                **scores,
                "lexicon": lexicon_accuracy(source, target, task.lexicon),
                **figures,
            }

        best: Arrays = {}
        if checkpoint.exists():
            header, arrays = read_archive(checkpoint, _KIND, _VERSION)
            learner.restore(arrays)
            history = header["history"]
            best = {name.removeprefix(_BEST): array for name, array in arrays.items() if name.startswith(_BEST)}
            advance(learner.step)
        else:
            history = [validate()]
            on_validation(history[-1])

        batches = task.train.endless(settings.seed, learner.step * settings.accumulate)
        while learner.step < settings.steps:
            started, started_cpu = time.perf_counter(), time.process_time()
            loss, tokens = learner.train(batches, min(settings.validate_every, settings.steps - learner.step))
            seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - started_cpu
            history.append(validate(loss=loss, tokens=tokens, seconds=seconds, cpu_seconds=cpu_seconds))
            if kept_validation(history, settings) is history[-1]:
                best = network.weights_of(model)
            arrays = learner.state() | {_BEST + name: array for name, array in best.items()}
            write_archive(checkpoint, _KIND, _VERSION, {"digest": digest, "history": history}, arrays)
            on_validation(history[-1])
        return best, history
