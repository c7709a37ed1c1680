"""A tokenised corpus in the one form that every trainer reads alike: a plain file with single spaces."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from xlfast._subwords import WordCounts, squeeze_spaces
from xlfast.corpus.lines import Sources, as_paths, read_blocks
from xlfast.corpus.vocabulary import count_blocks
from xlfast.errors import InputError
from xlfast.io import StrPath, input_name
from xlfast.io.scratch import open_to_write, scratch_folder

# fastText's separators.
_TO_SPACES = bytes.maketrans(b"\t\v\f\r\0", b"     ")


def _tidy(block: bytes) -> bytes:
    return squeeze_spaces(block.translate(_TO_SPACES))


@dataclass(frozen=True)
class TokenFile:
    """The text at `path` has one space between tokens and none around a line."""

    path: Path
    name: str
    counts: WordCounts
    counts_by_source: list[WordCounts]

    @cached_property
    def tokens(self) -> int:
        return self.counts.total()

    def blocks(self, label: str, *, size: int = 1 << 22) -> Iterator[bytes]:
        return read_blocks(self.path, label, size=size)

    def vocabulary(self, min_count: int) -> dict[str, int]:
        """Return the words seen `min_count` times or more, by falling count. To find none is an error."""
        vocabulary = self.counts.ranked(min_count)
        if not vocabulary:
            cause = f"no word occurs {min_count} times; lower --min-count" if len(self.counts) else "the text is empty"
            raise InputError(f"{self.name}: {cause}")
        return vocabulary


def _is_tidy(path: StrPath, encoding: str) -> bool:
    if path == "-" or not Path(path).is_file():
        return False
    with Path(path).open("rb") as stored:
        blocks = map(_tidy, read_blocks(path, "checking", encoding=encoding))
        return all(stored.read(len(block)) == block for block in blocks) and not stored.read(1)


@contextmanager
def token_file(sources: Sources, encoding: str = "utf-8") -> Iterator[TokenFile]:
    """Yield one or more texts as one counted file: the text itself if it has that form, or else a temporary copy."""
    paths = as_paths(sources)
    name = " and ".join(map(input_name, paths))
    if len(paths) == 1 and _is_tidy(paths[0], encoding):
        counts = count_blocks(read_blocks(paths[0], "counting"))
        yield TokenFile(Path(paths[0]).resolve(), name, counts, [counts])
        return
    with scratch_folder() as folder, open_to_write(folder / "tokens") as copy:

        def copied(path: StrPath) -> Iterator[bytes]:
            for block in map(_tidy, read_blocks(path, "counting", encoding=encoding)):
                copy.write(block)
                yield block

        by_source = [count_blocks(copied(path)) for path in paths]
        copy.flush()
        counts = WordCounts()
        for part in by_source:
            counts.add(part)
        yield TokenFile(Path(copy.name), name, counts, by_source)
