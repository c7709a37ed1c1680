"""Reading and writing: vector tables, dictionaries, compressed input and atomic output."""

from typing import TYPE_CHECKING

from xlfast.io.inputs import StrPath, input_name, open_input, read_lines
from xlfast.io.outputs import atomic_folder, atomic_output, check_outputs
from xlfast.lazy import lazy_exports

if TYPE_CHECKING:
    from xlfast.io.dictionary import Dictionary, DictionarySource, Match, read_dictionary, write_dictionary
    from xlfast.io.embeddings import Embeddings
    from xlfast.io.formats.fasttext import FastTextModel
    from xlfast.io.reading import load, stream
    from xlfast.io.selection import read_words, select
    from xlfast.io.writing import save, writer
else:  # The text commands need none of these, nor the NumPy that they import.
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "xlfast.io.dictionary": ("Dictionary", "DictionarySource", "Match", "read_dictionary", "write_dictionary"),
            "xlfast.io.embeddings": ("Embeddings",),
            "xlfast.io.formats.fasttext": ("FastTextModel",),
            "xlfast.io.reading": ("load", "stream"),
            "xlfast.io.selection": ("read_words", "select"),
            "xlfast.io.writing": ("save", "writer"),
        },
    )

__all__ = [
    "Dictionary",
    "DictionarySource",
    "Embeddings",
    "FastTextModel",
    "Match",
    "StrPath",
    "atomic_folder",
    "atomic_output",
    "check_outputs",
    "input_name",
    "load",
    "open_input",
    "read_dictionary",
    "read_lines",
    "read_words",
    "save",
    "select",
    "stream",
    "write_dictionary",
    "writer",
]
