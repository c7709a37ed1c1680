"""The tasks that make a pair's text: its parallel files, its monolingual tokens and their pieces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from xlfast.corpus.lines import block_of, lines_of, read_blocks, write_blocks
from xlfast.corpus.vocabulary import count_words, write_vocabulary
from xlfast.errors import InputError
from xlfast.mapping.alignment import SIDES
from xlfast.study.config import Pair, Texts
from xlfast.study.schema import Part, Segmentation
from xlfast.study.tasks import Record, Task, Workspace
from xlfast.workflow.pipeline import STAGE_FOLDER, prepare_stage, subwords_stage
from xlfast.workflow.stages import Stages

_LINES_AT_ONCE = 4096


def side_files(folder: Path, kind: str) -> list[Path]:
    """Return the source's and the target's file of one kind, where a pipeline keeps them."""
    return [folder / STAGE_FOLDER / f"{side}.{kind}" for side in SIDES]


def _lines_of_part(part: Part, encoding: str) -> Iterator[str]:
    lines, number = chain.from_iterable(map(lines_of, read_blocks(part.file, "reading", encoding=encoding))), 0
    for number, line in enumerate(islice(lines, part.last), 1):
        if number >= part.first and (number - part.first) % part.step == 0:
            yield line
    if number < (part.last or part.first):
        raise InputError(f"{part.file} has {number:,} lines, so it has no line {part.last or part.first:,}")


def _join(parts: Sequence[Part], out: Path, encoding: str, limit: int | None = None) -> int:
    """Write the first `limit` lines of the parts in UTF-8, and return how many the parts hold in all."""
    lines, count = chain.from_iterable(_lines_of_part(part, encoding) for part in parts), 0

    def blocks() -> Iterator[bytes]:
        nonlocal count
        kept = islice(lines, limit)
        while block := list(islice(kept, _LINES_AT_ONCE)):
            count += len(block)
            yield block_of(block)

    write_blocks(blocks(), out)
    return count + sum(1 for _ in lines)


def _recipe(parts: Sequence[Part]) -> tuple[list[Path], list[object]]:
    """Return the parts' files and their ranges apart, since files are compared by content and not by name."""
    return [Path(part.file) for part in parts], [[part.first, part.last, part.step] for part in parts]


@dataclass(frozen=True)
class Parallel(Task):
    """One split of a pair's parallel text, untouched but for its encoding, as one file a side."""

    pair: Pair
    split: str

    @property
    def name(self) -> str:
        return f"{self.pair.name}/parallel/{self.split}"

    def files(self, root: Path) -> list[Path]:
        return [root / self.name / f"{side}.txt" for side in SIDES]

    def _write(self, texts: Texts, outs: list[Path], limit: int | None) -> None:
        counts = [_join(parts, out, self.pair.encoding, limit) for parts, out in zip(texts, outs, strict=True)]
        names = [" + ".join(part.file for part in parts) for parts in texts]
        if counts[0] != counts[1]:
            raise InputError(f"{names[0]} has {counts[0]:,} lines, but {names[1]} has {counts[1]:,}; they must match")
        if limit and counts[0] < limit:
            raise InputError(f"train_pairs is {limit:,}, but {names[0]} has only {counts[0]:,} lines")

    def run(self, workspace: Workspace, stages: Stages) -> Record:
        texts, outs = self.pair.parallel[self.split], self.files(workspace.root)
        limit = self.pair.train_pairs if self.split == "train" else None
        files, ranges = zip(*map(_recipe, texts), strict=True)
        settings = {"ranges": ranges, "limit": limit, "encoding": self.pair.encoding}
        work = partial(self._write, texts, outs, limit)
        stages.run("join", work, inputs=[*files[0], *files[1]], settings=settings, outputs=outs)
        return {}


@dataclass(frozen=True)
class Tokens(Task):
    """A pair's monolingual text as tokens, and the word lists on which all its models are scored."""

    pair: Pair
    min_count: int

    @property
    def name(self) -> str:
        return f"{self.pair.name}/text"

    @property
    def shares(self) -> object:
        return self.pair.mono[1]

    def _raw_text(self, stages: Stages, parts: Sequence[Part], side: str) -> tuple[Path, str]:
        """Return one file that holds the parts, and its encoding."""
        if list(parts) == [Part(parts[0].file)]:
            return Path(parts[0].file), self.pair.encoding
        out, (files, ranges) = stages.folder / STAGE_FOLDER / f"{side}.txt", _recipe(parts)
        work, settings = partial(_join, parts, out, self.pair.encoding), {"encoding": self.pair.encoding}
        stages.run(f"join {side}", work, inputs=files, settings={**settings, "ranges": ranges}, outputs=[out])
        return out, "utf-8"

    def _list_words(self, tokens: Path, out: Path) -> None:
        write_vocabulary(count_words(tokens, min_count=self.min_count), out)

    def run(self, workspace: Workspace, stages: Stages) -> Record:
        for side, parts, lang in zip(SIDES, self.pair.mono, self.pair.langs, strict=True):
            text, encoding = self._raw_text(stages, parts, side)
            tokens = prepare_stage(stages, text, side, lang=lang, case=self.pair.case, encoding=encoding)
            words, settings = tokens.with_suffix(".words"), {"min_count": self.min_count}
            work = partial(self._list_words, tokens, words)
            stages.run(f"list {side}", work, inputs=[tokens], settings=settings, outputs=[words])
        return {}


@dataclass(frozen=True)
class Units(Task):
    """What gets a vector: the tokens themselves if there is no `segmentation`, or else their pieces."""

    tokens: Tokens
    label: str
    segmentation: Segmentation | None

    @property
    def pair(self) -> Pair:
        return self.tokens.pair

    @property
    def name(self) -> str:
        return f"{self.pair.name}/vectors/{self.label}"

    @property
    def needs(self) -> Sequence[Task]:
        return [self.tokens]

    def token_files(self, root: Path, kind: str) -> list[Path]:
        return side_files(root / self.tokens.name, kind)

    def files(self, root: Path) -> list[Path]:
        return side_files(root / self.name, "pieces") if self.segmentation else self.token_files(root, "tok")

    def codes(self, root: Path) -> Path | None:
        return root / self.name / STAGE_FOLDER / "codes" if self.segmentation else None

    def run(self, workspace: Workspace, stages: Stages) -> Record:
        if self.segmentation:
            tokens = self.token_files(workspace.root, "tok")
            subwords_stage(stages, tokens, self.segmentation.method, self.segmentation.size, self.tokens.min_count)
        return {}
