"""Reading and writing: vector tables, dictionaries, compressed input and atomic output."""

from xlfast.io.dictionary import Dictionary, DictionarySource, Match, read_dictionary, write_dictionary
from xlfast.io.embeddings import Embeddings
from xlfast.io.formats.fasttext import FastTextModel
from xlfast.io.inputs import StrPath, input_name, open_input, read_lines
from xlfast.io.outputs import atomic_folder, atomic_output, check_outputs
from xlfast.io.reading import load, stream
from xlfast.io.selection import read_words, select
from xlfast.io.writing import save, writer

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
