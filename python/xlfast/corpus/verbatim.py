"""Text that a translation must give back as it was written: addresses, markup, and the spacing of symbols."""

import re

# Each hidden span becomes one private-use character, which is a token that no system knows.
_STAND_INS = range(0xF0000, 0xFFFFE)
STAND_IN = re.compile(f"[{chr(_STAND_INS[0])}-{chr(_STAND_INS[-1])}]")

_SPAN = re.compile(
    rf"""\b (?: (?:https?|ftp):// | www\. ) [^\s<>"]* [\w/=]          # a URL, without the punctuation after it
       | (?<![\w.+-]) [\w.+-]+ @ [\w-]+ (?:\.[\w-]+)+                 # an e-mail address
       | </? [a-z]\w* (?: \s+ [\w-]+ = "[^"<>]*" )* \s* /?> | &\#?\w+;  # a tag or an entity
       | (?<![\w.,]) \d{{1,3}} (?: \s \d{{3}} ){{2,}} (?:[.,]\d+)? \b     # 1 234 567, whose groups might be reordered
       | [+<=>±×÷²³\u2200-\u22ff]                                     # mathematics, too rare in prose to be learned
       | {STAND_IN.pattern}""",
    re.VERBOSE | re.IGNORECASE,
)
_SPACED_STAND_IN = re.compile(f"( ?)({STAND_IN.pattern})( ?)")
_JOINER = re.compile(r"(?<=\d) ?: ?(?=\d)|(?<=\w) ?[/\\&+*=^_@|] ?(?=\w)")


class Verbatim:
    """One raw line. `masked` is what to translate, and `restore` completes its translation."""

    def __init__(self, line: str) -> None:
        self._spans: dict[str, re.Match[str]] = {}
        self.masked = _SPAN.sub(self._hide, line, count=len(_STAND_INS))

    def _hide(self, span: re.Match[str]) -> str:
        stand_in = chr(_STAND_INS[len(self._spans)])
        self._spans[stand_in] = span
        return stand_in

    def _reveal(self, found: re.Match[str]) -> str:
        before, stand_in, after = found.groups()
        span = self._spans.get(stand_in)
        if span is None:
            return found[0]
        start, end = span.span()
        touches_left, touches_right = span.string[start - 1 : start].isalnum(), span.string[end : end + 1].isalnum()
        return ("" if touches_left else before) + span[0] + ("" if touches_right else after)

    def restore(self, translation: str) -> str:
        """Put the hidden spans back, and close up each symbol that the source never spaced, as in 12:30 or R&D."""
        written = _JOINER.findall(self.masked)
        unspaced = set(written).difference(joiner.strip() for joiner in written if " " in joiner)
        closed = _JOINER.sub(lambda found: found[0].strip() if found[0].strip() in unspaced else found[0], translation)
        return _SPACED_STAND_IN.sub(self._reveal, closed)
