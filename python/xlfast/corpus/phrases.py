"""Phrases of a tokenised corpus: joining them in the text, and listing the frequent ones. None crosses a line."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from xlfast._subwords import LINE_END, WordNumbers
from xlfast.corpus.lines import Sources, block_of, filled_lines, split_at_spaces, write_blocks
from xlfast.corpus.ngrams import NgramTrie, pair_keys, positions_in, split_keys, tally
from xlfast.corpus.tokens import TokenFile, token_file
from xlfast.errors import FormatError, InputError
from xlfast.io import StrPath, atomic_output, check_outputs, input_name
from xlfast.io.pipeline import map_ahead
from xlfast.io.scratch import open_to_write, scratch_folder

MAX_PHRASE_WORDS = 5
DEFAULT_THRESHOLDS = (100.0,)
DEFAULT_SIZES = (400_000, 400_000)


def _joined_blocks(corpus: TokenFile, threshold: float, min_count: int) -> Iterator[tuple[bytes, int]]:
    """Make one pass of merging, and yield each block with its number of joins."""
    frequent = corpus.counts.ranked(min_count)
    encode = WordNumbers(list(frequent)).encode
    counts = np.array(list(frequent.values()), np.float64)

    pairs, together = tally(lambda block: NgramTrie().walk(encode(block))[1], corpus.blocks("counting pairs in"))
    first, second = split_keys(pairs)
    scores = (together - min_count) / (counts[first] * counts[second]) * corpus.tokens
    chosen = pairs[scores > threshold]

    def join(block: bytes) -> tuple[bytes, int]:
        words = encode(block)
        starts = np.flatnonzero(positions_in(chosen, pair_keys(words[:-1], words[1:])) >= 0)
        # Greedy from the left: in a run of overlapping pairs, every second one is joined.
        run_starts = np.maximum.accumulate(np.where(np.diff(starts, prepend=-2) > 1, starts, 0))
        starts = starts[(starts - run_starts) % 2 == 0]
        # A space follows each word that is not the last of its line.
        has_space = (words[:-1] != LINE_END) & (words[1:] != LINE_END)
        text = np.frombuffer(block, np.uint8).copy()
        text[np.flatnonzero(text == ord(" "))[np.cumsum(has_space)[starts] - 1]] = ord("_")
        return text.tobytes(), len(starts)

    return map_ahead(join, corpus.blocks("joining phrases in"))


def merge_phrases(
    source: StrPath,
    out: StrPath,
    *,
    thresholds: Sequence[float] = DEFAULT_THRESHOLDS,
    min_count: int = 5,
    encoding: str = "utf-8",
) -> list[int]:
    """Write a text with its collocations joined as `a_b`, and return the number of joins in each pass.

    A pair is joined where (count(ab) - min_count) * tokens / (count(a) * count(b)) exceeds the threshold. There is
    one pass for each threshold, and each can double the length of a phrase.
    """
    if not thresholds or not all(threshold >= 0 for threshold in thresholds) or min_count < 1:
        raise InputError("merging needs one or more thresholds of 0 or more, and a minimum count of 1 or more")
    check_outputs([source], [out])
    joins = []
    with atomic_output(out) as final, scratch_folder() as folder, ExitStack() as stack:
        for number, threshold in enumerate(thresholds, 1):
            file = final if number == len(thresholds) else stack.enter_context(open_to_write(folder / str(number)))
            joins.append(0)
            with token_file(source, encoding) as corpus:
                for block, count in _joined_blocks(corpus, threshold, min_count):
                    file.write(block)
                    joins[-1] += count
            if file is not final:
                file.flush()
                source, encoding = Path(file.name), "utf-8"
    return joins


def frequent_phrases(
    sources: Sources,
    *,
    sizes: Sequence[int] = DEFAULT_SIZES,
    words: int = 200_000,
    min_count: int = 10,
    encoding: str = "utf-8",
) -> dict[str, int]:
    """Return the `sizes[0]` most frequent bigrams, then the `sizes[1]` most frequent trigrams and so on, with counts.

    A phrase occurs `min_count` times or more, and its words are among the `words` most frequent.
    """
    if not 1 <= len(sizes) < MAX_PHRASE_WORDS or min(sizes) < 0 or min(words, min_count) < 1:
        raise InputError(f"give a size for each phrase length from 2 up to at most {MAX_PHRASE_WORDS}, all positive")
    phrases: dict[str, int] = {}
    trie = NgramTrie()
    with token_file(sources, encoding) as corpus:
        vocabulary = list(corpus.vocabulary(min_count))[:words]
        encode = WordNumbers(vocabulary).encode
        for length, size in enumerate(sizes, 2):
            keys, counts = tally(lambda block: trie.walk(encode(block))[1], corpus.blocks(f"{length}-grams of"))
            # A rare n-gram cannot start a frequent one, so it need not be followed further.
            frequent = counts >= min_count
            trie.levels.append(keys[frequent])
            counts = counts[frequent]
            best = np.argsort(-counts, kind="stable")[:size]
            for numbers, count in zip(trie.words_of(length, best).tolist(), counts[best].tolist(), strict=True):
                phrases[" ".join([vocabulary[number] for number in numbers])] = count
    return phrases


def write_phrases(phrases: Iterable[str], path: StrPath) -> None:
    write_blocks([block_of(phrases)], path)


def read_phrases(path: StrPath, *, encoding: str = "utf-8") -> list[str]:
    """Read an inventory: one phrase on each line, with spaces between its words."""
    phrases = []
    for number, line in filled_lines(path, encoding=encoding):
        words = split_at_spaces(line.replace("\t", " "))
        if len(words) > MAX_PHRASE_WORDS:
            raise FormatError(f"{input_name(path)}, line {number}: a phrase has at most {MAX_PHRASE_WORDS} words")
        phrases.append(" ".join(words))
    if not phrases:
        raise FormatError(f"{input_name(path)}: the list of phrases is empty")
    return phrases
