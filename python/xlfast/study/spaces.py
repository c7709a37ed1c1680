"""The tasks that make a pair of vector tables: unaligned, trained as one model, or mapped."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from xlfast.embedding.settings import Training
from xlfast.errors import InputError
from xlfast.io import read_dictionary
from xlfast.io.inputs import read_json
from xlfast.lexicon.results import REPORT_FILE
from xlfast.mapping.alignment import VECTOR_FILES
from xlfast.study.config import Method
from xlfast.study.schema import CONCATENATED
from xlfast.study.tasks import Record, Task, Workspace
from xlfast.study.texts import Units, side_files
from xlfast.workflow.embedding import embed_files
from xlfast.workflow.pipeline import embed_stage, map_stage, record_preparation
from xlfast.workflow.stages import Stages


@dataclass(frozen=True)
class Space(Task):
    """A source table and a target table, of `units` trained as the embedding kind `label`."""

    units: Units
    label: str
    training: Training

    @property
    def needs(self) -> Sequence[Task]:
        return [self.units]

    @property
    def _stem(self) -> str:
        return f"{self.units.name}/{self.label}-{self.training.dim}"

    @property
    @abstractmethod
    def name(self) -> str: ...

    def files(self, root: Path) -> list[Path]:
        return side_files(root / self.name, "vec")


@dataclass(frozen=True)
class Unaligned(Space):
    @property
    def name(self) -> str:
        return self._stem

    @property
    def shares(self) -> object:
        return None if self.units.segmentation else (self.units.tokens.shares, self.training)

    def run(self, workspace: Workspace, stages: Stages) -> Record:
        for text in self.units.files(workspace.root):
            embed_stage(stages, text, self.training)
        return {}


@dataclass(frozen=True)
class Concatenated(Space):
    @property
    def name(self) -> str:
        return f"{self._stem}-{CONCATENATED}"

    def run(self, workspace: Workspace, stages: Stages) -> Record:
        texts, outs, settings = self.units.files(workspace.root), self.files(workspace.root), asdict(self.training)
        work = partial(embed_files, texts, outs, joint=True, **settings)
        stages.run("embed both", work, inputs=texts, settings=settings, outputs=outs)
        return {}


@dataclass(frozen=True)
class Mapped(Space):
    method_label: str
    method: Method
    seed: int

    @property
    def name(self) -> str:
        return f"{self._stem}/{self.method_label}-seed{self.seed}"

    @property
    def unaligned(self) -> Unaligned:
        return Unaligned(self.units, self.label, self.training)

    @property
    def needs(self) -> Sequence[Task]:
        return [self.unaligned]

    def files(self, root: Path) -> list[Path]:
        return [root / self.name / name for name in VECTOR_FILES.values()]

    def _known_pairs(self) -> list[tuple[str, str]] | None:
        """Return the training pairs that the method may see. A word that it will be tested on is never among them."""
        pair, wanted = self.units.pair, self.method.dictionary
        if not wanted or pair.train_dictionary is None:
            return None
        read = partial(read_dictionary, encoding=pair.encoding)
        tested = {word for word, _ in read(pair.test_dictionary)} if pair.test_dictionary else set()
        known = [entry for entry in read(pair.train_dictionary) if entry[0] not in tested]
        if not known:
            raise InputError(f"{pair.train_dictionary}: every source word is also in the test dictionary")
        return known if wanted is True else known[:wanted]

    def run(self, workspace: Workspace, stages: Stages) -> Record:
        root, pair = workspace.root, self.units.pair
        options = replace(self.method.options, seed=self.seed, device=workspace.device)
        map_stage(stages, self.unaligned.files(root), self._known_pairs(), options)
        record_preparation(
            stages, pair.langs, pair.case, self.units.token_files(root, "truecase"), self.units.codes(root)
        )
        report = read_json(stages.folder / REPORT_FILE)
        return {
            "verdict": report["verdict"],
            "explanation": report["explanation"],
            "dictionary_pairs": report["dictionary"]["used"] if report["dictionary"] else 0,
            "mapping_seconds": report["training_seconds"],
        }
