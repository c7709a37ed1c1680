"""`xlfast smt translate`: raw text in, readable text out, one line for each line."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from xlfast.backends import thread_count
from xlfast.corpus.lines import BLOCK_BYTES
from xlfast.corpus.translating import translate_file, translate_lines
from xlfast.io import StrPath, check_outputs, read_dictionary
from xlfast.smt.decoder import DEFAULT, Search
from xlfast.smt.folder import ModelFolder
from xlfast.smt.text import text_form
from xlfast.smt.word_by_word import substitute


class Translator:
    """One direction of a model from `train`, loaded once for many calls.

    `source` is the language to translate from, by default the model's first. `stage` picks an earlier system.
    """

    def __init__(
        self, folder: StrPath, source: str | None = None, *, stage: str | None = None, search: Search = DEFAULT
    ) -> None:
        model = ModelFolder.open(folder)
        system = model.system(stage)
        self.languages = model.direction_from(source)
        self._source, self._target = (text_form(lang, model.casing(system.text, lang)) for lang in self.languages)
        self._translate: Callable[[Sequence[str]], list[str]]
        if system.weights is None:
            lexicon = dict(read_dictionary(model.lexicon(system.tables, self.languages)))
            self._translate = partial(substitute, lexicon=lexicon)
        else:
            self._translate = model.decoder(system, self.languages, search).translate

    def translate(self, lines: Iterable[str]) -> list[str]:
        """Return the translation of each raw line."""
        return translate_lines(self._translate, lines, self._source, self._target)


def translate(
    folder: StrPath,
    text: StrPath,
    out: StrPath,
    *,
    source: str | None = None,
    stage: str | None = None,
    search: Search = DEFAULT,
    encoding: str = "utf-8",
) -> None:
    """Translate a raw text file with a `Translator`. "-" is standard input or output."""
    check_outputs([text, *ModelFolder.open(folder).contents()], [out])
    translator = Translator(folder, source, stage=stage, search=search)
    translate_file(translator.translate, text, out, encoding, BLOCK_BYTES * thread_count())
