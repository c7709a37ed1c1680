"""The tasks that train a translation model from one start, and score it on one split."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from xlfast import nmt
from xlfast.evaluation.bleu import score
from xlfast.io.inputs import read_json
from xlfast.nmt.model_file import MODEL_FILE, RECORD_FILE
from xlfast.study.spaces import Space
from xlfast.study.tasks import Record, Task, Workspace, write_json
from xlfast.study.texts import Parallel, Units
from xlfast.workflow.stages import Stages


@dataclass(frozen=True)
class Model(Task):
    """A model that starts from `space`, or at random if that is None."""

    units: Units
    space: Space | None
    settings: nmt.Settings
    label: str

    @property
    def name(self) -> str:
        """Grids that ask for the same model share it, and other settings never replace one."""
        identity = [(self.space or self.units).name, asdict(self.settings)]
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        return f"{self.units.pair.name}/models/{self.label}-{digest[:8]}"

    @property
    def _texts(self) -> list[Parallel]:
        return [Parallel(self.units.pair, split) for split in ("train", "dev")]

    @property
    def needs(self) -> Sequence[Task]:
        return [*self._texts, self.space or self.units]

    def folder(self, root: Path) -> Path:
        return root / self.name / "model"

    def run(self, workspace: Workspace, stages: Stages) -> Record:
        root, pair, out = workspace.root, self.units.pair, self.folder(workspace.root)
        train, dev = (text.files(root) for text in self._texts)
        vectors = self.space.files(root) if self.space else []
        codes, casings = self.units.codes(root), self.units.token_files(root, "truecase")
        work = partial(
            nmt.train,
            train,
            dev,
            out,
            langs=pair.langs,
            embeddings=vectors or None,
            settings=self.settings,
            codes=codes,
            case=pair.case,
            truecase_models=casings,
            overwrite=True,
            device=workspace.device,
        )
        inputs = [*train, *dev, *vectors, *casings, *filter(None, [codes])]
        settings = asdict(self.settings) | {"langs": pair.langs, "case": pair.case}
        stages.run("train", work, inputs=inputs, settings=settings, outputs=[out / MODEL_FILE, out / RECORD_FILE])
        record = read_json(out / RECORD_FILE)
        return {
            "model": f"{self.name}/{out.name}",
            "steps": self.settings.steps,
            **{name: record[name] for name in ("kept_step", "tokens_per_second", "vectors", "validations", "settings")},
        }


@dataclass(frozen=True)
class TranslationScore(Task):
    """A split translated from raw text, and scored against its untouched reference."""

    model: Model
    text: Parallel

    @property
    def name(self) -> str:
        return f"{self.model.name}/{self.text.split}"

    @property
    def needs(self) -> Sequence[Task]:
        return [self.text, self.model]

    def _score(self, translation: Path, reference: Path, out: Path) -> None:
        scores = score(translation, reference, lang=self.text.pair.langs[1])
        write_json(scores.as_dict() | {"resampled_bleu": scores.estimates["bleu"].resampled.tolist()}, out)

    def run(self, workspace: Workspace, stages: Stages) -> Record:
        model, (source, reference) = self.model.folder(workspace.root), self.text.files(workspace.root)
        translation, out = stages.folder / "translation.txt", stages.folder / "scores.json"
        translate = partial(nmt.translate, model, source, translation, device=workspace.device)
        stages.run("translate", translate, inputs=[model / MODEL_FILE, source], settings={}, outputs=[translation])
        work = partial(self._score, translation, reference, out)
        stages.run("score", work, inputs=[translation, reference], settings={}, outputs=[out])
        return dict(read_json(out))
