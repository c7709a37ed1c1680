"""Options that the text commands share."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from xlfast.embedding.settings import ENGINES, MODELS, PRESETS

Function = TypeVar("Function", bound=Callable[..., Any])

CASE = click.Choice(["keep", "lower", "true"])
COUNT = click.IntRange(1, 2**31 - 1)

source = click.argument("source", default="-", metavar="[TEXT]")
out = click.option("--out", default="-", metavar="FILE", help="Where to write; - is standard output.")
vocabulary = click.option("--vocab", "vocabulary", metavar="FILE", help="Split further any piece not listed here.")


def _length_range(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, ...] | None:
    if text is None:
        return None
    if text == "none":
        return ()
    if not re.fullmatch(r"\d{1,2}-\d{1,2}", text):
        raise click.BadParameter(f"{text!r} is neither a range such as 3-6 nor 'none'")
    return tuple(map(int, text.split("-")))


_TRAINING = [
    click.option("--preset", type=click.Choice(list(PRESETS)), help="Settings that the options below change."),
    click.option("--model", type=click.Choice(MODELS), help="[default: cbow]"),
    click.option("--dim", type=int, metavar="N", help="Values in a vector.  [default: 300]"),
    click.option("--window", type=int, metavar="N", help="Words of context on each side.  [default: 5]"),
    click.option("--min-count", type=int, metavar="N", help="Rarer words get no vector.  [default: 5]"),
    click.option("--epochs", type=int, metavar="N", help="[default: 5, and up to 30 for a small text]"),
    click.option("--negatives", type=int, metavar="N", help="Negative samples.  [default: 10]"),
    click.option("--sample", type=float, help="Subsampling threshold; 0 is none.  [default: 0.0001]"),
    click.option("--rate", type=float, help="First learning rate.  [default: 0.05 for cbow, 0.025 for skipgram]"),
    click.option("--char-ngrams", metavar="MIN-MAX|none", callback=_length_range, help="Lengths of character n-grams."),
    click.option("--buckets", type=int, metavar="N", help="Rows for character n-grams.  [default: 2000000]"),
    click.option("--engine", type=click.Choice(ENGINES), help="[default: gensim, or fasttext for character n-grams]"),
]


def training(function: Function) -> Function:
    """Add the settings of `embed`. Pass them through `given`."""
    for option in reversed(_TRAINING):
        function = option(function)
    return function


def word_lists(function: Function) -> Function:
    """Add the arguments `words`, `codes` and `vocabulary` of `evaluate_any_model`."""
    words = click.option("--words", nargs=2, metavar="FILE FILE", help="The source and target words to choose among.")
    codes = click.option("--codes", metavar="FILE", help="Build each word's vector from its subword pieces.")
    return words(codes(vocabulary(function)))


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that the user typed, so that the library's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None}
