"""Puts the verdict on any method's result into the words of a report, with advice if it is a failure."""

import warnings
from collections.abc import Mapping
from typing import Any

from xlfast.dense import Floats
from xlfast.errors import XlfastWarning
from xlfast.mapping.verdict import Judge, Maps, judge

_ADVICE = (
    "Things to try: seed pairs (a dictionary; a few dozen can be enough), self-learning from identical words "
    "(method auto, with spelling allowed), centring (normalise with unit, center, unit), or another seed."
)
_ADVICE_WITH_DICTIONARY = (
    "Things to try: more seed pairs, with the source language first; self-learning, which also uses identical words "
    "(method auto); or centring (normalise with unit, center, unit)."
)


def judge_maps(
    x: Floats,
    z: Floats,
    maps: Maps = (None, None),
    *,
    given_pairs: int,
    device: str = "auto",
    frequent: Judge | None = None,
) -> dict[str, Any]:
    """Return the report's "verdict", "evidence" and "explanation" for both sides under `maps` (None: as is)."""
    verdict = judge(x, z, maps, given_pairs=given_pairs, device=device, frequent=frequent)
    explanation = verdict.explanation
    if not verdict.aligned:
        advice = _ADVICE_WITH_DICTIONARY if given_pairs else _ADVICE
        explanation = f"the alignment probably failed: {explanation.rstrip('.')}. {advice}"
    return {
        "verdict": "aligned" if verdict.aligned else "failed",
        "evidence": verdict.evidence,
        "explanation": explanation,
    }


def warn_if_failed(report: Mapping[str, Any], *, prefix: str = "") -> None:
    if report["verdict"] == "failed":
        warnings.warn(prefix + report["explanation"], XlfastWarning, stacklevel=3)
