"""`xlfast smt train`: runs the stages that are due, and keeps the model's manifest true at every moment."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from xlfast.backends import resolve_device
from xlfast.corpus.extra import require
from xlfast.corpus.languages import UNDETERMINED, check_order, language_of
from xlfast.errors import InputError
from xlfast.io import StrPath, check_outputs
from xlfast.io.locks import locked_for_training
from xlfast.smt.costs import Cost, measure
from xlfast.smt.fast_align import require_aligner
from xlfast.smt.folder import MANIFEST_FILE, RECORD_FILE, ModelFolder
from xlfast.smt.phrase_space import embedding_settings
from xlfast.smt.plan import Run, Stage
from xlfast.smt.settings import Settings
from xlfast.smt.supervised import supervised_stages
from xlfast.smt.unsupervised import unsupervised_stages
from xlfast.workflow.stages import Stages


def _checked_pair(paths: Sequence[StrPath], role: str) -> list[Path]:
    if isinstance(paths, str | Path) or len(paths) not in (0, 2):
        raise InputError(f"give two {role} files, one for each language")
    for path in paths:
        if path == "-" or Path(path).is_fifo():
            raise InputError("training reads each text more than once, so it needs files, not pipes")
        Path(path).open("rb").close()
    return list(map(Path, paths))


def _model_folder(out: Path, texts: Sequence[Path], langs: Sequence[str | None]) -> ModelFolder:
    if len(langs) != len(texts):
        raise InputError(f"langs must name two languages, not {langs!r}")
    first, second = map(language_of, texts, langs)
    if first == second:
        found = "are not in the files' names" if first == UNDETERMINED else f"are both {first}"
        raise InputError(f"the languages {found}; name two different ones with --langs")
    if not (out / MANIFEST_FILE).exists():
        return ModelFolder(out, (first, second))
    model = ModelFolder.open(out)
    if model.languages != (first, second):
        raise InputError(f"{out} holds a {'-'.join(model.languages)} model, not {first}-{second}; choose another --out")
    return model


def _selected(plan: list[Stage], until: str | None, only: str | None) -> list[Stage]:
    if until and only:
        raise InputError("give until or only, not both")
    names = [stage.name for stage in plan]
    last = until or only or names[-1]
    if last not in names:
        raise InputError(f"there is no stage {last!r}; this run has {', '.join(names)}")
    chosen = plan[: names.index(last) + 1]
    if not only:
        return chosen
    for earlier in chosen[:-1]:
        if missing := [path for path in chosen[-1].inputs if path in earlier.outputs and not path.exists()]:
            raise InputError(f"stage {only} needs {missing[0]}; run stage {earlier.name} first")
    return chosen[-1:]


def _refuse_to_replace_systems(model: ModelFolder, chosen: list[Stage], stages: Stages) -> None:
    """Follow the due stages to all that they may change, before any of them runs."""
    due: list[Stage] = []
    changing: set[Path] = set()
    for stage in chosen:
        if changing.intersection(stage.inputs) or stages.is_due(
            stage.name, stage.inputs, stage.settings, stage.outputs
        ):
            due.append(stage)
            changing.update(stage.outputs)
    files = {name: model.files(system) for name, system in model.systems.items()}
    if lost := [name for name, paths in files.items() if changing.intersection(paths) and all(map(Path.exists, paths))]:
        raise InputError(
            f"{model.path} was trained with other texts, settings or files at stage {due[0].name}, and training again "
            f"would replace the finished systems {', '.join(lost)}; choose another --out, or pass --overwrite"
        )


def _run_stage(model: ModelFolder, stage: Stage) -> None:
    model.withdraw(stage.outputs)
    model.costs[stage.name] = measure(stage.work)
    model.save()


def train(
    texts: Sequence[StrPath] = (),
    *,
    out: StrPath,
    parallel: Sequence[StrPath] = (),
    langs: Sequence[str | None] = (None, None),
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    until: str | None = None,
    only: str | None = None,
    overwrite: bool = False,
    seed: int = 0,
    device: str = "auto",
    encoding: str = "utf-8",
    on_stage: Callable[[str, Cost | None], object] = lambda name, cost: None,
) -> dict[str, Cost]:
    """Learn to translate both ways between the languages of two raw monolingual `texts`, in the folder `out`.

    With two `parallel` files the system is supervised, and `texts` are optional. A second call redoes only the stages
    whose inputs, settings or outputs have changed, but replaces a finished system only with `overwrite`. `until` names
    the last stage to run, and `only` a single one. Returns the cost of each stage that ran. `on_stage` gets it too, or
    None for a stage that was up to date.
    """
    monolingual, pairs = _checked_pair(texts, "monolingual"), _checked_pair(parallel, "parallel")
    if not monolingual and not pairs:
        raise InputError("give two monolingual texts, two parallel files, or both")
    if not 0 <= seed < 2**63:
        raise InputError(f"the seed must be at least 0 and under 2**63, not {seed}")
    embedding_settings(settings, seed, tokens=1)
    model = _model_folder(Path(out), monolingual or pairs, langs)
    for files in (monolingual, pairs):
        check_order(files, model.languages)
    run = Run(model, settings, seed, resolve_device(device), encoding)
    plan = list(supervised_stages(run, pairs, monolingual) if pairs else unsupervised_stages(run, monolingual))
    check_outputs([*monolingual, *pairs], [path for stage in plan for path in stage.outputs])
    chosen = _selected(plan, until, only)
    require("psutil", "smt")
    if any(stage.aligns_words for stage in chosen):
        require_aligner()

    ran = {}

    def note(name: str, has_run: bool) -> None:
        if has_run:
            ran[name] = model.costs[name]

    with locked_for_training(model.path):
        stages = Stages(model.path / RECORD_FILE, note)
        if not overwrite:
            _refuse_to_replace_systems(model, chosen, stages)
        for stage in chosen:
            work = partial(_run_stage, model, stage)
            stages.run(stage.name, work, inputs=stage.inputs, settings=stage.settings, outputs=stage.outputs)
            if stage.system and all(path.exists() for path in model.files(stage.system)):
                model.offer(stage.name, stage.system, as_default=stage is plan[-1])
            on_stage(stage.name, ran.get(stage.name))
    return ran
