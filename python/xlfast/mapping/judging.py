"""Puts the verdict on any method's result into the words of a report, with advice if it is a failure."""

import warnings
from collections.abc import Mapping
from typing import Any

from xlfast.dense import Floats, matmul
from xlfast.errors import XlfastWarning
from xlfast.mapping.verdict import judge

JUDGED_WORDS = 4000

_ADVICE = (
    "Things to try: seed pairs (a dictionary; a few dozen can be enough), self-learning from identical words "
    "(method auto, with spelling allowed), centring (normalise with unit, center, unit), or another seed."
)
_ADVICE_WITH_DICTIONARY = (
    "Things to try: more seed pairs, with the source language first; self-learning, which also uses identical words "
    "(method auto); or centring (normalise with unit, center, unit)."
)


def judge_maps(
    x: Floats, z: Floats, maps: tuple[Floats | None, Floats | None] = (None, None), *, seed: int, has_dictionary: bool
) -> dict[str, Any]:
    """Return the report's "verdict", "evidence" and "explanation" for both sides under `maps` (None: as is)."""
    frequent = x[:JUDGED_WORDS], z[:JUDGED_WORDS]
    x, z = (rows if w is None else matmul(rows, w) for rows, w in zip(frequent, maps, strict=True))
    verdict = judge(x, z, seed=seed)
    explanation = verdict.explanation
    if not verdict.aligned:
        advice = _ADVICE_WITH_DICTIONARY if has_dictionary else _ADVICE
        explanation = f"the alignment probably failed: {explanation.rstrip('.')}. {advice}"
    return {
        "verdict": "aligned" if verdict.aligned else "failed",
        "evidence": verdict.evidence,
        "explanation": explanation,
    }


def warn_if_failed(report: Mapping[str, Any], *, prefix: str = "") -> None:
    if report["verdict"] == "failed":
        warnings.warn(prefix + report["explanation"], XlfastWarning, stacklevel=3)
