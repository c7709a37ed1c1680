"""N-gram language models: interpolated modified Kneser-Ney estimation, ARPA text, and a memory-mapped form."""

import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from xlfast import _decoder
from xlfast.backends import thread_count
from xlfast.corpus.lines import Sources, as_paths, entry_blocks, lines_of, read_blocks
from xlfast.errors import InputError, XlfastWarning
from xlfast.io import StrPath, atomic_output, check_outputs, input_name
from xlfast.io.pipeline import map_ahead
from xlfast.smt.mapped import MappedFormat, blamed_on

FORMAT = MappedFormat("xlfast language model", 1, {"slots": "u1", "words": "u1"})
_ARPA_BLOCK_LINES = 1 << 14


class LanguageModel:
    """A stored model, as `estimate` and `read_arpa` write it. `counts` holds the number of n-grams of each order."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        with FORMAT.open(path) as (header, arrays):
            self.counts = tuple(map(int, header["counts"]))
            self.order = len(self.counts)
            if not 1 <= self.order <= _decoder.MAX_ORDER:
                raise ValueError(f"the order is {self.order}")
            words = arrays["words"].tobytes()
            self.words = lines_of(words)  # <unk>, <s> and </s> come first.
            self.native = _decoder.LanguageModel(arrays["slots"], words)

    def score(self, lines: Sequence[str]) -> NDArray[np.float64]:
        """Return ln P of each tokenised line, with its </s>. A word outside the vocabulary counts as <unk>."""
        return self.native.score(checked_lines(lines), thread_count())

    def write_arpa(self, path: StrPath) -> None:
        """Write the model as ARPA text, which reads back exactly."""
        check_outputs([self.path], [path])
        with blamed_on(self.path):
            orders = self.native.sorted_ngrams(self.order)
        with atomic_output(path) as file:
            file.write(b"\\data\\\n")
            file.writelines(b"ngram %d=%d\n" % (length, len(slots)) for length, slots in enumerate(orders, 1))
            for length, slots in enumerate(orders, 1):
                file.write(b"\n\\%d-grams:\n" % length)
                blocks = np.split(slots, range(_ARPA_BLOCK_LINES, len(slots), _ARPA_BLOCK_LINES))
                file.writelines(map_ahead(partial(self._arpa_lines, length), blocks))
            file.write(b"\n\\end\\\n")

    def _arpa_lines(self, length: int, slots: NDArray[np.uint32]) -> bytes:
        return self.native.arpa_lines(slots, length < self.order)


def checked_lines(lines: Sequence[str]) -> Sequence[str]:
    """Refuse what the native code could not take as lines of UTF-8."""
    if isinstance(lines, str):
        raise InputError("expected a sequence of lines, not one string")
    for number, line in enumerate(lines, 1):
        try:
            line.encode()
        except (AttributeError, UnicodeEncodeError):
            raise InputError(f"line {number} is not a string of valid Unicode") from None
    return lines


def _stored(model: "_decoder.BuiltModel", out: StrPath) -> LanguageModel:
    slots, words, counts = model
    FORMAT.write(out, {"counts": counts}, {"slots": slots, "words": np.frombuffer(words, np.uint8)})
    return LanguageModel(out)


def _thresholds(order: int, prune: Sequence[int]) -> list[int]:
    if not 1 <= order <= _decoder.MAX_ORDER:
        raise InputError(f"the order must be between 1 and {_decoder.MAX_ORDER}, not {order}")
    given = list(prune) or [0]
    if given[0] != 0 or given != sorted(given) or given[-1] >= 1 << 32:
        raise InputError(f"the pruning thresholds must start at 0, never fall and stay below 2^32, not {tuple(prune)}")
    return (given + given[-1:] * order)[:order]


def estimate(sources: Sources, out: StrPath, *, order: int = 5, prune: Sequence[int] = (0, 0, 1)) -> LanguageModel:
    """Estimate a model from tokenised text, a sentence a line, and store it at `out`.

    An n-gram seen `prune[n - 1]` times or fewer is dropped; the last threshold serves the higher orders too.
    The probabilities are those of KenLM's `lmplz`.
    """
    thresholds, paths = _thresholds(order, prune), as_paths(sources)
    check_outputs(paths, [out])
    corpus = _decoder.Corpus()
    for path in paths:
        with blamed_on(path):
            for block in read_blocks(path, "reading"):
                corpus.add(block)
    name = " and ".join(map(input_name, paths))
    if corpus.is_blank():
        raise InputError(f"{name}: the text is empty")
    with blamed_on(name):
        model, fixed_orders = corpus.estimate(thresholds, thread_count())
    if fixed_orders:
        orders = ", ".join(map(str, fixed_orders))
        message = f"{name}: too small or too repetitive to estimate the discounts of order {orders}; using 0.5, 1, 1.5"
        warnings.warn(message, XlfastWarning, stacklevel=2)
    return _stored(model, out)


def read_arpa(arpa: StrPath, out: StrPath) -> LanguageModel:
    """Store an ARPA model, compressed or not, at `out`."""
    check_outputs([arpa], [out])
    reader = _decoder.ArpaReader()
    with blamed_on(arpa):
        for block in entry_blocks(arpa):
            reader.read(block)
        return _stored(reader.finish(), out)
