"""Turns a language model's tokens into plain words."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

PIECE = "##"

_RESERVED = re.compile(r"\[[A-Za-z]+\d*\]|<[^<>\s]+>")
# Punctuation, and scripts without spaces (Thai, Lao, Myanmar, Khmer, Japanese, Chinese), rarely follow a space.
_NEEDS_NO_SPACE = re.compile(
    r"[!-/:-@\[-`{-~\xa1-\xbf\u2010-\u205e\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u9fff]+"
)
_PRINTABLE_BYTES = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
# Byte-level vocabularies spell each other byte with a letter from U+0100 on.
_BYTE_OF = {0x100 + rank: byte for rank, byte in enumerate(sorted(set(range(0x100)) - set(_PRINTABLE_BYTES)))}
_UNPRINTABLE = re.compile(r"[\0- \x7f\udc80-\udcff]")


class _Token(NamedTuple):
    text: str
    whole: bool  # as far as its marker tells


def _byte_level(token: str) -> _Token:
    text = token.translate(_BYTE_OF).encode("latin-1", "backslashreplace").decode("utf-8", "surrogateescape")
    return _Token(text.removeprefix(" "), text.startswith(" "))


def _reader(tokens: list[str], model: dict[str, Any]) -> Callable[[str], _Token]:
    """Choose by the marker that the vocabulary uses most."""
    prefix = model.get("continuing_subword_prefix") or PIECE
    readers: list[tuple[int, Callable[[str], _Token]]] = [
        (
            sum(token.startswith(prefix) for token in tokens),
            lambda token: (
                _Token(token[len(prefix) :], False)
                if token.startswith(prefix) and token != prefix
                else _Token(token, True)
            ),
        ),
        (sum(token[:1] == "▁" for token in tokens), lambda token: _Token(token.removeprefix("▁"), token[:1] == "▁")),
        (sum(token[:1] == "Ġ" for token in tokens), _byte_level),
        (
            sum(token.endswith("</w>") for token in tokens),
            lambda token: _Token(token.removesuffix("</w>"), token.endswith("</w>")),
        ),
    ]
    return max(readers, key=lambda reader: reader[0])[1]


def _spelled_out(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: f"<0x{ord(match[0]) & 0xFF:02X}>", text)


def plain_words(rows: dict[str, int], special: set[str], model: dict[str, Any]) -> dict[str, int]:
    """Return a name for each token's row: whole words in the model's order, then letters, pieces and special tokens.

    Vocabularies list their alphabet and reserved tokens first, where a vector file has its most frequent words.
    """
    tokens = sorted(rows, key=rows.__getitem__)
    parsed = list(map(_reader(tokens, model), tokens))
    marked = {text for text, whole in parsed if whole}
    words, letters, pieces, reserved = groups = [dict[str, int]() for _ in range(4)]
    for token, (text, whole) in zip(tokens, parsed, strict=True):
        if token in special or _RESERVED.fullmatch(token):
            group, name = reserved, _spelled_out(token)
        elif not text or _UNPRINTABLE.search(text):
            group, name = pieces, PIECE + _spelled_out(" " * whole + text)
        elif whole or (text not in marked and _NEEDS_NO_SPACE.fullmatch(text)):
            group, name = letters if len(token) == 1 and not token.isascii() else words, text
        else:
            group, name = pieces, PIECE + text
        group.setdefault(name, rows[token])
    named: dict[str, int] = {}
    for group in groups:
        named |= {name: row for name, row in group.items() if name not in named}
    return named
