"""The task that scores lexicon induction in one space, on the word lists that all of a pair's spaces share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from xlfast.corpus.subwords import Segmenter
from xlfast.evaluation.word_lists import ListScores, evaluate_on_lists, word_table
from xlfast.io import Dictionary, Embeddings, load, read_dictionary
from xlfast.io.inputs import read_json
from xlfast.mapping.alignment import SIDES, Alignment
from xlfast.report.projection import shared_projection
from xlfast.study.schema import Evaluation
from xlfast.study.spaces import Mapped, Space
from xlfast.study.tasks import Record, Task, Workspace, write_json
from xlfast.workflow.stages import Stages

_DRAWN_PAIRS = 14


def _record(scores: ListScores, dictionary: Dictionary) -> Record:
    """A joint model has no honest score on pairs of one spelling, so it gets only the one on different spellings."""
    words = len({word for word, translation in dictionary if word != translation or not scores.joint})
    on_all_pairs = {
        "p1": scores.p1,
        "p1_low": scores.p1_interval[0],
        "p1_high": scores.p1_interval[1],
        "p5": scores.p5,
        "p10": scores.p10,
        "p1_all_words": sum(scores.correct.values()) / words,
    }
    return (dict.fromkeys(on_all_pairs) if scores.joint else on_all_pairs) | {
        "p1_different": scores.p1_non_identical,
        "different_words": scores.non_identical_words,
        "copy_baseline": scores.copy_baseline,
        "coverage": scores.covered_words / words,
        "covered_words": scores.covered_words,
        "dictionary_words": words,
        "candidates": scores.target_words,
        "correct": scores.correct,
    }


@dataclass(frozen=True)
class LexiconScore(Task):
    space: Space
    dictionary: Path
    evaluation: Evaluation

    @property
    def name(self) -> str:
        return f"{self.space.name}/lexicon"

    @property
    def needs(self) -> Sequence[Task]:
        return [self.space]

    def _projection(self, root: Path, tables: list[Embeddings], covered: list[tuple[str, str]]) -> Record | None:
        """Place the pair's own choice of words, or else covered test words at even steps, whether right or wrong."""
        codes = self.space.units.codes(root)
        segmenter = Segmenter(codes) if codes else None
        wanted = [*self.space.units.pair.plot_pairs, *covered]
        source, target = (
            word_table(table, list({pair[side]: None for pair in wanted}), segmenter, SIDES[side])
            for side, table in enumerate(tables)
        )
        chosen = [(a, b) for a, b in self.space.units.pair.plot_pairs if a in source and b in target]
        usable = [(a, b) for a, b in covered if a in source and b in target]
        # Of a word's translations, the most frequent comes last, and so stays.
        ranked = sorted(usable, key=lambda pair: -tables[1].index.get(pair[1], len(tables[1])))
        spread = sorted((word, other) for word, other in dict(ranked).items() if word != other)
        pairs = chosen or spread[:: max(len(spread) // _DRAWN_PAIRS, 1)][:_DRAWN_PAIRS]
        if not pairs:
            return None
        rows = [
            table.vectors[[table.index[pair[side]] for pair in pairs]] for side, table in enumerate((source, target))
        ]
        transforms = Alignment.load(root / self.space.name).transforms
        before, after = shared_projection(rows, [transforms[side] for side in SIDES])
        return {"pairs": pairs, "before": before.tolist(), "after": after.tolist()}

    def _score(self, workspace: Workspace, out: Path) -> None:
        root, units = workspace.root, self.space.units
        dictionary = read_dictionary(self.dictionary, encoding=units.pair.encoding)
        tables = [load(path) for path in self.space.files(root)]
        scores = evaluate_on_lists(
            tables[0],
            tables[1],
            dictionary,
            words=units.token_files(root, "words"),
            codes=units.codes(root),
            retrieval=self.evaluation.retrieval,
            limit=self.evaluation.max_words,
            device=workspace.device,
        )
        record = _record(scores, dictionary)
        if isinstance(self.space, Mapped):
            covered = [pair for pair in dictionary if pair[0] in scores.correct]
            record["projection"] = self._projection(root, tables, covered)
        write_json(record, out)

    def run(self, workspace: Workspace, stages: Stages) -> Record:
        root, units, out = workspace.root, self.space.units, stages.folder / "scores.json"
        inputs = [*self.space.files(root), *units.token_files(root, "words"), units.codes(root), self.dictionary]
        settings = msgspec.structs.asdict(self.evaluation)
        settings |= {"encoding": units.pair.encoding, "plot_pairs": units.pair.plot_pairs}
        work = partial(self._score, workspace, out)
        stages.run("score", work, inputs=list(filter(None, inputs)), settings=settings, outputs=[out])
        return dict(read_json(out))
