"""Learning, applying and undoing subword segmentation, by BPE or by a unigram model."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path

from xlfast.corpus.bpe import BpeModel, learn_bpe
from xlfast.corpus.lines import Sources, as_paths, block_of, lines_of, read_blocks, write_blocks
from xlfast.corpus.unigram import UnigramModel, learn_unigram
from xlfast.corpus.vocabulary import count_files, read_vocabulary
from xlfast.errors import InputError, XlfastWarning
from xlfast.io import StrPath, atomic_output, check_outputs, open_input

METHODS = ("bpe", "unigram")
DEFAULT_SIZE = 16_000
PIECE_MARK = "@@"

# A protocol buffer whose first field, a piece, starts with its text and goes on to its score.
_SENTENCEPIECE_START = re.compile(rb"\n.\n.[^\x15]+\x15", re.DOTALL)


def check_method(method: str, size: int) -> None:
    if method not in METHODS:
        raise InputError(f"unknown subword method {method!r}; choose from {', '.join(METHODS)}")
    if not 1 <= size < 2**31:
        raise InputError(f"the number of merges or pieces must be at least 1 and under 2**31, not {size}")


def learn_subwords(
    sources: Sources, out: StrPath, *, method: str = "bpe", size: int = DEFAULT_SIZE, encoding: str = "utf-8"
) -> int:
    """Learn `size` BPE merges or unigram pieces on one or more tokenised texts together, and write them to `out`.

    Returns the number learned, which is smaller, with a warning, if the text has no more.
    """
    check_method(method, size)
    paths = as_paths(sources)
    check_outputs(paths, [out])
    with atomic_output(out) as file:
        learned, codes = (learn_bpe if method == "bpe" else learn_unigram)(count_files(paths, encoding), size)
        file.write(codes)
    if learned < size:
        unit = "merges" if method == "bpe" else "pieces"
        warnings.warn(f"the text has only {learned:,} of the {size:,} {unit} wanted", XlfastWarning, stacklevel=2)
    return learned


def _is_sentencepiece(path: StrPath) -> bool:
    if not Path(path).is_file():  # A pipe can be read only once.
        return False
    with open_input(path) as file:
        return bool(_SENTENCEPIECE_START.match(file.read(128)))


class Segmenter:
    """Splits words by a BPE codes file or a sentencepiece model; every piece but a word's last ends with `@@`.

    With a `vocabulary`, a file or a list, a piece that it lacks is split further, down to single characters.
    """

    def __init__(self, codes: StrPath, vocabulary: StrPath | list[str] | None = None) -> None:
        tokens = vocabulary if isinstance(vocabulary, list) else read_vocabulary(vocabulary) if vocabulary else []
        model = UnigramModel(codes, tokens) if _is_sentencepiece(codes) else BpeModel(codes, tokens)
        self.segment_blocks = model.segment_blocks

    def segment(self, lines: Iterable[str]) -> list[str]:
        """Return the segmented form of each line; a line holds no line feed."""
        if isinstance(lines, str):
            raise InputError("segment takes a list of lines, not one string")
        lines = list(lines)
        segmented = lines_of(b"".join(self.segment_blocks([block_of(lines)])))
        if len(segmented) != len(lines):
            raise InputError("a line to segment holds a line feed")
        return segmented


def apply_subwords(
    source: StrPath, out: StrPath, *, codes: StrPath, vocabulary: StrPath | None = None, encoding: str = "utf-8"
) -> None:
    """Segment a tokenised text, as `Segmenter` does. Spaces are kept as they are."""
    check_outputs([source, codes, vocabulary], [out])
    segmenter = Segmenter(codes, vocabulary)
    write_blocks(segmenter.segment_blocks(read_blocks(source, "segmenting", encoding=encoding)), out)


def join_pieces(block: bytes) -> bytes:
    return block.replace(b"@@\n", b"\n").replace(b"@@ ", b"")


def undo_subwords(source: StrPath, out: StrPath, *, encoding: str = "utf-8") -> None:
    """Join the pieces of a segmented text: delete each `@@ `, and a `@@` that ends a line."""
    check_outputs([source], [out])
    write_blocks(map(join_pieces, read_blocks(source, "joining", encoding=encoding)), out)
