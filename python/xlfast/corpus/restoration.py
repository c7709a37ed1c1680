"""From tokens back to readable text, as a translation needs."""

import re
from collections.abc import Iterable
from functools import partial

from xlfast.corpus.casing import Truecaser, capitalise, check_case
from xlfast.corpus.extra import require
from xlfast.corpus.languages import language_of
from xlfast.corpus.lines import block_of, lines_of, read_blocks, write_blocks
from xlfast.corpus.processes import map_in_processes
from xlfast.corpus.subwords import join_pieces
from xlfast.errors import InputError
from xlfast.io import StrPath, check_outputs

_SPACE_BEFORE_DANDA = re.compile(" (?=[।॥])")  # Moses does not know the Indic full stops.
_LETTER = "[A-Za-z\u00c0-\u024f\u0370-\u052f\u0900-\u0963]"  # Latin, Greek, Cyrillic and Devanagari
_SPACE_BEFORE_PLAIN_WORD = re.compile(f" (?<={_LETTER} )(?={_LETTER}+(?: |$))")
_GLUE = "\0"


def detokenise_block(lang: str, capitals: bool, block: bytes) -> bytes:
    moses = require("sacremoses").MosesDetokenizer(lang).detokenize

    def detokenise(line: str) -> str:
        if lang == "cs" or _GLUE in line:  # Czech's rules count tokens.
            return str(moses(line.split()))
        # sacremoses tries every rule on every token, yet a plain word after a letter always keeps its space.
        return str(moses(_SPACE_BEFORE_PLAIN_WORD.sub(_GLUE, line).split())).replace(_GLUE, " ")

    lines = map(capitalise, lines_of(block)) if capitals else lines_of(block)
    return block_of(_SPACE_BEFORE_DANDA.sub("", detokenise(line)) for line in lines)


def restore(
    source: StrPath,
    out: StrPath,
    *,
    lang: str | None = None,
    case: str = "keep",
    truecase_model: StrPath | None = None,
    encoding: str = "utf-8",
) -> None:
    """Undo `prepare` and subword segmentation, one line out for each line in.

    `case` says how the text was prepared. After lower or true, sentences get their capitals back; after lower,
    `truecase_model` also gives every word its usual case.
    """
    check_case(case)
    check_outputs([source, truecase_model], [out])
    if truecase_model is not None and case == "keep":
        raise InputError("a truecasing model is for text that was prepared with case 'lower' or 'true'; say which")
    detokenise = partial(detokenise_block, language_of(source, lang), case != "keep")
    blocks: Iterable[bytes] = map(join_pieces, read_blocks(source, "restoring", encoding=encoding))
    if truecase_model is not None and case == "lower":
        recase = Truecaser.load(truecase_model).recase
        blocks = (block_of(map(recase, lines_of(block))) for block in blocks)
    write_blocks(map_in_processes(detokenise, blocks), out)
