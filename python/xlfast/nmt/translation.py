"""`xlfast nmt translate`: raw text in, readable text out, one line for each line."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from xlfast.corpus.lines import block_of, lines_of, read_blocks, split_at_spaces, write_blocks
from xlfast.corpus.subwords import join_pieces
from xlfast.errors import InputError
from xlfast.io import StrPath, check_outputs
from xlfast.nmt.decoding import Sentence, ctranslate2_decoder, opennmt_decoder
from xlfast.nmt.model_file import MODEL_FILE, Model
from xlfast.nmt.runtime import torch_device
from xlfast.nmt.tables import SPECIALS
from xlfast.nmt.text import PIECE_MARK
from xlfast.nmt.vocabulary import segmenter_for

DEFAULT_BEAM = 5
MAX_BEAM = 100
_SENTENCE_ENDS = frozenset(".?!।॥。")
_PAUSES = frozenset(";:,")


def split_long(tokens: Sentence, longest: int) -> Iterator[Sentence]:
    """Yield `tokens` in parts of at most `longest`: whole if they fit, or else by sentence, clause or word."""
    if 0 < len(tokens) <= longest:
        yield tokens
        return
    start = 0
    while start < len(tokens):
        part = tokens[start : start + longest]
        cuts = range(1, len(part) + 1)
        ends = [
            cut
            for cut in cuts
            if part[cut - 1] in _SENTENCE_ENDS and not _SENTENCE_ENDS.intersection(part[cut : cut + 1])
        ]
        rest = [len(part)] if start + longest >= len(tokens) else []
        pauses = [cut for cut in cuts[longest // 3 :] if part[cut - 1] in _PAUSES]
        words = [cut for cut in cuts if not part[cut - 1].endswith(PIECE_MARK)]
        cut = (ends[:1] or rest or pauses or words or cuts)[-1]
        yield part[:cut]
        start += cut


def _can_import_ctranslate2() -> bool:
    try:
        import ctranslate2  # noqa: F401
    except ImportError:  # From glibc 2.41 on, the release that OpenNMT-py pins is refused for its executable stack.
        return False
    return True


class Translator:
    """A model from `train`, loaded once for many calls."""

    def __init__(self, folder: StrPath, *, beam: int = DEFAULT_BEAM, device: str = "auto") -> None:
        if not 1 <= beam <= MAX_BEAM:
            raise InputError(f"the beam must be between 1 and {MAX_BEAM}, not {beam}")
        model, chosen = Model.load(folder), torch_device(device)
        self._source, self._target = model.forms
        self._longest = model.longest_source
        with tempfile.TemporaryDirectory(prefix="xlfast-") as work:
            codes = Path(work, "codes")
            codes.write_bytes(model.codes or b"")
            self._segmenter = segmenter_for(None if model.codes is None else codes, model.tokens[0])
            if chosen.type == "cpu" and _can_import_ctranslate2():
                self._decode = ctranslate2_decoder(model, beam, Path(work))
            else:
                self._decode = opennmt_decoder(model, beam, chosen)

    def translate(self, lines: Iterable[str]) -> list[str]:
        """Return the translation of each raw line. A line longer than the model was trained on goes in parts."""
        tokenised = self._source.tokenise(lines)
        cased = self._source.set_case(tokenised)
        segmented = self._segmenter.segment(cased) if self._segmenter else cased
        parts = [list(split_long(split_at_spaces(line), self._longest)) for line in segmented]
        decoded = iter(self._decode(list(chain.from_iterable(parts))))
        outputs = (chain.from_iterable(islice(decoded, len(of_line))) for of_line in parts)
        pieces = block_of(" ".join(token for token in output if token not in SPECIALS) for output in outputs)
        return self._target.restore(lines_of(join_pieces(pieces)), tokenised)


def translate(
    folder: StrPath,
    source: StrPath,
    out: StrPath,
    *,
    beam: int = DEFAULT_BEAM,
    device: str = "auto",
    encoding: str = "utf-8",
) -> None:
    """Translate a raw text file, a block at a time. "-" is standard input or output."""
    check_outputs([source, Path(folder, MODEL_FILE)], [out])
    translator = Translator(folder, beam=beam, device=device)
    blocks = read_blocks(source, "translating", encoding=encoding)
    write_blocks((block_of(translator.translate(lines_of(block))) for block in blocks), out)
