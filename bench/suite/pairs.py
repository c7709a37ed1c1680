"""The suite's pairs. Settings are chosen on the development half; the held-out half is only for reporting."""

from dataclasses import dataclass

DEVELOPMENT = "development"
HELD_OUT = "held-out"
UNRELATED = "unrelated"


@dataclass(frozen=True)
class Pair:
    name: str
    part: str
    source: str  # A key of spaces.SPACES; the target's words are English.
    target: str
    language: str | None  # The source's; None where it has none.

    @property
    def spelling(self) -> bool:
        """Whether methods may look at word forms; between two English tables they give the answer away."""
        return self.language != "en"


PAIRS = (
    Pair("europarl-fr-en", DEVELOPMENT, "europarl-fr-full", "europarl-en-full", "fr"),
    Pair("captions-de-en", DEVELOPMENT, "captions-de", "captions-en", "de"),
    Pair("bert-gpt2", DEVELOPMENT, "bert", "gpt2", "en"),
    Pair("europarl-t5", DEVELOPMENT, "europarl-en", "t5", "en"),
    Pair("mbert-fr-europarl", DEVELOPMENT, "mbert-fr", "europarl-en", "fr"),
    Pair("xlmr-ru-bert", DEVELOPMENT, "xlmr-ru", "bert", "ru"),
    Pair("xlmr-hi-gpt2", DEVELOPMENT, "xlmr-hi", "gpt2", "hi"),
    Pair("debates-fr-en", HELD_OUT, "debates-fr", "debates-en", "fr"),
    Pair("bible-hi-en", HELD_OUT, "bible-hi", "bible-en", "hi"),
    Pair("t5-minilm", HELD_OUT, "t5-512", "minilm-384", "en"),
    Pair("europarl-gpt2", HELD_OUT, "europarl-en", "gpt2", "en"),
    Pair("europarl-fr-bert", HELD_OUT, "europarl-fr", "bert", "fr"),
    Pair("mbert-de-t5", HELD_OUT, "mbert-de", "t5", "de"),
    Pair("mbert-ru-europarl", HELD_OUT, "mbert-ru", "europarl-en", "ru"),
    Pair("noise-noise", UNRELATED, "noise-a", "noise-b", None),
    Pair("noise-bible", UNRELATED, "noise-a", "bible-en", None),
    Pair("captions-de-bible", UNRELATED, "captions-de", "bible-en", "de"),
    Pair("bible-hi-captions", UNRELATED, "bible-hi", "captions-en", "hi"),
    Pair("europarl-fr-scrambled", UNRELATED, "europarl-fr", "scrambled-en", "fr"),
)
