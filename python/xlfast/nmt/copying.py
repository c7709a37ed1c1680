"""Words that a model cannot read go around it, since it would drop them or invent something in their place."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Container

from xlfast.corpus.subwords import PIECE_MARK
from xlfast.nmt.decoding import Sentence


def join_unknown_words(pieces: Sentence, known: Container[str]) -> Sentence:
    """Make one token again of each word that has an unknown piece."""
    tokens: Sentence = []
    word: Sentence = []
    for piece in pieces:
        word.append(piece)
        if not piece.endswith(PIECE_MARK):
            is_known = all(part in known for part in word)
            tokens += word if is_known else ["".join(part.removesuffix(PIECE_MARK) for part in word)]
            word = []
    return tokens


class Detour:
    """One sentence. The model translates `readable`, unless that is empty, and `complete` adds the rest."""

    def __init__(self, tokens: Sentence, is_copied: Callable[[str], object]) -> None:
        self._tokens = tokens
        self._copies: defaultdict[int, Sentence] = defaultdict(list)  # By the number of readable tokens before them.
        self.readable: Sentence = []
        for token in tokens:
            (self._copies[len(self.readable)] if is_copied(token) else self.readable).append(token)
        if not any(map(str.isalpha, "".join(self.readable))):
            self.readable = []

    def _place(self, position: int, output: Sentence) -> float:
        """Return the place beside the same punctuation mark, or else the one as far through the sentence."""
        for neighbour, offset in ((position - 1, 1), (position, 0)):
            if 0 <= neighbour < len(self.readable) and not any(map(str.isalnum, mark := self.readable[neighbour])):
                places = [place for place, token in enumerate(output) if token == mark]
                if len(places) == self.readable.count(mark):
                    return places[self.readable[:neighbour].count(mark)] + offset
        return round(position / len(self.readable) * len(output))

    def complete(self, output: Sentence) -> Sentence:
        """Return the translation of `readable` with the copied words among its own."""
        if not self.readable:
            return self._tokens
        output = [*output[:-1], *(last.removesuffix(PIECE_MARK) for last in output[-1:])]
        gaps = [0, *(place for place, token in enumerate(output, 1) if not token.endswith(PIECE_MARK))]
        copies: defaultdict[int, Sentence] = defaultdict(list)
        for position, words in self._copies.items():
            copies[gaps[bisect_left(gaps, self._place(position, output))]] += words
        for gap in sorted(copies, reverse=True):
            output[gap:gap] = copies[gap]
        return output
