"""What every translation system does around its engine: raw lines in, and one readable line out for each."""

from collections.abc import Callable, Iterable

from xlfast.corpus.forms import TextForm, checked_lines
from xlfast.corpus.lines import BLOCK_BYTES, block_of, lines_of, read_blocks, write_blocks
from xlfast.corpus.verbatim import Verbatim
from xlfast.io import StrPath

Translate = Callable[[list[str]], list[str]]


def _is_in_capitals(line: str) -> bool:
    return line.isupper() and all(map(str.isupper, filter(str.isalpha, line)))


def translate_lines(engine: Translate, lines: Iterable[str], source: TextForm, target: TextForm) -> list[str]:
    """Translate raw lines with an `engine` that takes and gives lines of tokens, and copies each `STAND_IN`.

    A line all in capitals is translated in its words' usual case, and comes back in capitals.
    """
    originals = list(map(Verbatim, checked_lines(lines)))
    tokenised = source.tokenise(source.tidy(original.masked) for original in originals)
    capitals = [bool(source.truecaser.usual) and _is_in_capitals(line) for line in tokenised]
    usual = (
        source.truecaser.recase(line.lower()) if in_capitals else line
        for line, in_capitals in zip(tokenised, capitals, strict=True)
    )
    translated = target.restore(engine(source.set_case(usual)), tokenised)
    return [
        original.restore(line.upper() if in_capitals else line)
        for original, line, in_capitals in zip(originals, translated, capitals, strict=True)
    ]


def translate_file(translate: Translate, source: StrPath, out: StrPath, encoding: str, size: int = BLOCK_BYTES) -> None:
    """Pass a text through `translate` in blocks of about `size` bytes."""
    blocks = read_blocks(source, "translating", encoding=encoding, size=size)
    write_blocks((block_of(translate(lines_of(block))) for block in blocks), out)
