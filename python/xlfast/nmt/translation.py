"""`xlfast nmt translate`: raw text in, readable text out, one line for each line."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from xlfast.corpus.lines import block_of, lines_of, split_at_spaces
from xlfast.corpus.subwords import PIECE_MARK, join_pieces
from xlfast.corpus.translating import translate_file, translate_lines
from xlfast.corpus.verbatim import STAND_IN
from xlfast.errors import InputError
from xlfast.io import StrPath, check_outputs
from xlfast.io.scratch import scratch_folder
from xlfast.nmt.copying import Detour, join_unknown_words
from xlfast.nmt.decoding import Sentence, ctranslate2_decoder, opennmt_decoder
from xlfast.nmt.model_file import MODEL_FILE, RECORD_FILE, Model
from xlfast.nmt.runtime import torch_device
from xlfast.nmt.tables import SPECIALS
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
        self._longest, self._known = model.longest_source, frozenset(model.tokens[0])
        with scratch_folder() as work:
            codes = work / "codes"
            codes.write_bytes(model.codes or b"")
            self._segmenter = segmenter_for(None if model.codes is None else codes, model.tokens[0])
            if chosen.type == "cpu" and _can_import_ctranslate2():
                self._decode = ctranslate2_decoder(model, beam, work)
            else:
                self._decode = opennmt_decoder(model, beam, chosen)

    def _is_copied(self, token: str) -> bool:
        """A model of whole words has learned what to do with an unknown one, but a model of pieces has not."""
        return token not in self._known if self._segmenter else bool(STAND_IN.search(token))

    def _translate_tokens(self, lines: list[str]) -> list[str]:
        sentences = list(map(split_at_spaces, self._segmenter.segment(lines) if self._segmenter else lines))
        if self._segmenter:
            sentences = [join_unknown_words(pieces, self._known) for pieces in sentences]
        parts = [[Detour(part, self._is_copied) for part in split_long(tokens, self._longest)] for tokens in sentences]
        decoded = iter(self._decode([part.readable for part in chain.from_iterable(parts) if part.readable]))

        def translated(part: Detour) -> Sentence:
            output = next(decoded) if part.readable else []
            return part.complete([token for token in output if token not in SPECIALS])

        pieces = block_of(" ".join(chain.from_iterable(map(translated, of_line))) for of_line in parts)
        return lines_of(join_pieces(pieces))

    def translate(self, lines: Iterable[str]) -> list[str]:
        """Return the translation of each raw line. A line longer than the model was trained on goes in parts."""
        return translate_lines(self._translate_tokens, lines, self._source, self._target)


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
    check_outputs([source, Path(folder, MODEL_FILE), Path(folder, RECORD_FILE)], [out])
    translate_file(Translator(folder, beam=beam, device=device).translate, source, out, encoding)
