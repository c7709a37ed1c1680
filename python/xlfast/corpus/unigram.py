"""Unigram language model segmentation, by sentencepiece. Pieces are marked with `@@`, as BPE's are."""

import io
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from xlfast._subwords import WordCounts
from xlfast.backends import thread_count
from xlfast.corpus.extra import require
from xlfast.corpus.lines import block_of, lines_of, split_at_spaces
from xlfast.corpus.memo import Memo
from xlfast.corpus.processes import map_in_processes, run_in_process
from xlfast.errors import FormatError, InputError
from xlfast.io import StrPath, input_name
from xlfast.io.inputs import read_whole
from xlfast.io.scratch import scratch_folder
from xlfast.progress import stage

_WORD_BOUNDARY = "\u2581"
_ALTERNATIVES = 32  # Segmentations of a word that are tried against a vocabulary.
_RESERVED_PIECES = 2  # The unknown piece and the word boundary.


def _train(counts: Path, pieces: int, threads: int) -> bytes:
    model = io.BytesIO()
    require("sentencepiece").SentencePieceTrainer.train(
        input=[str(counts)],
        input_format="tsv",
        model_writer=model,
        model_type="unigram",
        vocab_size=pieces,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        treat_whitespace_as_suffix=True,  # So that pieces differ at a word's end, as `@@` marks them.
        split_by_unicode_script=False,  # The text is already tokenised.
        split_by_number=False,
        bos_id=-1,
        eos_id=-1,
        num_threads=threads,
        minloglevel=2,
    )
    return model.getvalue()


def learn_unigram(counts: WordCounts, pieces: int) -> tuple[int, bytes]:
    """Return the number of pieces learned, and their sentencepiece model."""
    sentencepiece = require("sentencepiece")
    words = {word: count for word, count in counts.ranked().items() if "\t" not in word}
    if not words:
        raise InputError("the text has no words to learn from")
    needed = len(set("".join(words))) + _RESERVED_PIECES
    if pieces < needed:
        raise InputError(f"the characters of the text alone need {needed} pieces, and {pieces} were asked for")
    with scratch_folder() as folder, stage("learning pieces"):
        table = folder / "counts.tsv"
        table.write_bytes(block_of(f"{word}\t{count}" for word, count in words.items()))
        model = run_in_process(partial(_train, table, pieces, thread_count()))
    return len(sentencepiece.SentencePieceProcessor(model_proto=model)), model


def _marked(word: str, pieces: list[str]) -> list[str]:
    """Cut `word` itself where `pieces` say, so that no character is ever lost or changed."""
    lengths = [len(piece.replace(_WORD_BOUNDARY, "")) for piece in pieces]
    cuts = sorted({0, len(word), *(cut for cut in accumulate(lengths) if cut < len(word))})
    return [word[start:end] + "@@" * (end < len(word)) for start, end in pairwise(cuts)]


def _characters(token: str, is_final: bool) -> list[str]:
    marked = [character + "@@" for character in (token if is_final else token.removesuffix("@@"))]
    return [*marked[:-1], token[-1]] if is_final else marked


def _segment_word(processor: Any, vocabulary: frozenset[str], word: str) -> str:
    best = _marked(word, processor.encode(word, out_type=str))
    if not vocabulary or vocabulary.issuperset(best):
        return " ".join(best)
    for pieces in processor.nbest_encode(word, nbest_size=_ALTERNATIVES, out_type=str):
        if vocabulary.issuperset(tokens := _marked(word, pieces)):
            return " ".join(tokens)
    spelled = (
        [token] if token in vocabulary else _characters(token, n == len(best)) for n, token in enumerate(best, 1)
    )
    return " ".join(token for tokens in spelled for token in tokens)


@lru_cache(maxsize=1)
def _segmented_words(model: bytes, vocabulary: str) -> Memo:
    processor = require("sentencepiece").SentencePieceProcessor(model_proto=model)
    return Memo(partial(_segment_word, processor, frozenset(split_at_spaces(vocabulary))))


def _segment_block(model: bytes, vocabulary: str, block: bytes) -> bytes:
    segmented = _segmented_words(model, vocabulary).__getitem__
    return block_of(" ".join(map(segmented, line.split(" "))) for line in lines_of(block))


class UnigramModel:
    def __init__(self, path: StrPath, vocabulary: list[str]) -> None:
        self._model = bytes(read_whole(path))
        self._vocabulary = " ".join(vocabulary)  # One string travels to the workers faster than a set.
        try:
            _segmented_words(self._model, self._vocabulary)
        except (RuntimeError, OSError, ValueError):
            raise FormatError(f"{input_name(path)}: the sentencepiece model is damaged or truncated") from None

    def segment_blocks(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        return map_in_processes(partial(_segment_block, self._model, self._vocabulary), blocks)
