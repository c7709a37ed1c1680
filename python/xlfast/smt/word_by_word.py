"""`xlfast translate`: each token becomes its best translation in an aligned space, and the order stays."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from xlfast.corpus.casing import Truecaser
from xlfast.corpus.forms import TextForm
from xlfast.corpus.languages import language_of
from xlfast.corpus.lines import block_of, lines_of, read_blocks, split_at_spaces
from xlfast.corpus.memo import Memo
from xlfast.corpus.subwords import PIECE_MARK, Segmenter, join_pieces
from xlfast.corpus.translating import translate_file, translate_lines
from xlfast.embedding.phrases import PHRASE_SPACE
from xlfast.errors import InputError
from xlfast.io import StrPath, check_outputs
from xlfast.lexicon import DEFAULT_SIZE, lookup
from xlfast.lexicon.results import read_report
from xlfast.mapping.alignment import SIDES
from xlfast.workflow.mapping import result_files
from xlfast.workflow.text_record import read_text_record

_BLOCK_BYTES = 1 << 23  # Each block that has an unknown word costs a pass over the vectors.


def _translated(lexicon: Mapping[str, str], token: str) -> str:
    if any(map(str.isdigit, token)) or not any(map(str.isalpha, token)):
        return token
    if token in lexicon:
        return lexicon[token]
    found = lexicon.get(token.lower())
    if found is None:
        return token
    return found.upper() if token.isupper() and len(token.rstrip("'")) > 1 else found[0].title() + found[1:]


def _tokens_of(lines: Iterable[str]) -> set[str]:
    return {token for line in lines for token in split_at_spaces(line)}


def substitute(lines: Iterable[str], lexicon: Mapping[str, str]) -> list[str]:
    """Translate tokenised lines. Unknown tokens are copied, as are numbers and punctuation.

    A token that is known only in lower case passes its capitals on.
    """
    known = Memo(partial(_translated, lexicon))
    return [" ".join(map(known.__getitem__, split_at_spaces(line))) for line in lines]


class WordTranslator:
    """Translates with a folder from `xlfast map` or `xlfast pipeline`; with `reverse`, from its target language.

    A pipeline's record says how to prepare the text. Otherwise the languages are `langs`, in the folder's order, or
    those in the names of the vector files that were mapped.
    """

    def __init__(
        self,
        folder: StrPath,
        *,
        reverse: bool = False,
        langs: Sequence[str | None] = (None, None),
        device: str = "auto",
    ) -> None:
        if len(langs) != len(SIDES):
            raise InputError(f"langs must name two languages, not {langs!r}")
        self._folder, self._reverse, self._device = folder, reverse, device
        self._lexicon: dict[str, str] = {}
        self._asked: set[str] = set()
        record = read_text_record(folder)
        self._segmenter = Segmenter(record.codes) if record and record.codes else None
        if record:
            codes = [language_of(folder, lang or known) for lang, known in zip(langs, record.languages, strict=True)]
            models = map(Truecaser.load, record.truecase_models)
            forms = [TextForm(code, record.case, model) for code, model in zip(codes, models, strict=True)]
        else:
            report = read_report(Path(folder))
            names = [report[side]["path"] or side for side in SIDES]
            forms = [TextForm(language_of(name, lang)) for name, lang in zip(names, langs, strict=True)]
        self._source, self._target = reversed(forms) if reverse else forms

    def _units(self, lines: list[str]) -> list[str]:
        return self._segmenter.segment(lines) if self._segmenter else lines

    def _learn_ahead(self, source: StrPath, encoding: str) -> None:
        """Look up a long file's words together. Those past the stored lexicon would cost a search in every block."""
        side = SIDES[self._reverse]
        is_long = source != "-" and Path(source).is_file() and Path(source).stat().st_size > _BLOCK_BYTES
        if not is_long or read_report(Path(self._folder))[side]["words"] <= DEFAULT_SIZE:
            return
        tokens: set[str] = set()

        def note(lines: list[str]) -> list[str]:
            tokens.update(_tokens_of(self._units(lines)))
            return [""] * len(lines)

        for block in read_blocks(source, "listing the words of", encoding=encoding):
            translate_lines(note, lines_of(block), self._source, self._target)
        self._learn(tokens)

    def _learn(self, tokens: set[str]) -> None:
        new = (tokens | set(map(str.lower, tokens))) - self._asked
        if not new:
            return
        self._asked |= new
        for word, found in lookup(self._folder, new, top=1, reverse=self._reverse, device=self._device).items():
            if found:
                # A piece ends a word exactly where its source does, so that no two words run together.
                mark = PIECE_MARK if word.endswith(PIECE_MARK) else ""
                self._lexicon[word] = found[0].word.replace(PHRASE_SPACE, " ").removesuffix(PIECE_MARK) + mark or word

    def _translate_tokens(self, lines: list[str]) -> list[str]:
        units = self._units(lines)
        self._learn(_tokens_of(units))
        translated = substitute(units, self._lexicon)
        return lines_of(join_pieces(block_of(translated))) if self._segmenter else translated

    def translate(self, lines: Iterable[str]) -> list[str]:
        """Return the translation of each raw line."""
        return translate_lines(self._translate_tokens, lines, self._source, self._target)


def translate_words(
    folder: StrPath,
    source: StrPath,
    out: StrPath,
    *,
    reverse: bool = False,
    langs: Sequence[str | None] = (None, None),
    device: str = "auto",
    encoding: str = "utf-8",
) -> None:
    """Translate a raw text file with a `WordTranslator`. "-" is standard input or output."""
    check_outputs([source, *result_files(folder)], [out])
    translator = WordTranslator(folder, reverse=reverse, langs=langs, device=device)
    translator._learn_ahead(source, encoding)
    translate_file(translator.translate, source, out, encoding, _BLOCK_BYTES)
