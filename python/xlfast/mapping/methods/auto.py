"""The default method: cheap starts until one takes off, then refinement on more words."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from xlfast.dense import Floats, Indices, matmul
from xlfast.mapping import verdict
from xlfast.mapping.cross_fitting import NO_PAIRS, CrossFit, cross_fit
from xlfast.mapping.problem import Problem, Solution
from xlfast.mapping.settings import require
from xlfast.mapping.solvers import MultiStep, multi_step, procrustes
from xlfast.mapping.starts import Grown, Views, grow_starts
from xlfast.search import csls_queries

_CLEAR_TAKE_OFF = 1.5  # Times the verdict's threshold.
_JUDGED_WIDTH = 200
_REFINED_WIDTH = 300
_HELD_OUT_SHARE, _FEWEST_HELD_OUT, _MOST_HELD_OUT = 0.2, 50, 1000


@dataclass(frozen=True)
class Settings:
    starts: int = 14
    """The most starts to try; the search ends sooner if one clearly takes off."""
    words: int = 20_000
    """Words of each side in the last refinement."""

    def __post_init__(self) -> None:
        require(self, "above 0", "starts", "words")


def fit(problem: Problem, settings: Settings) -> Solution:
    given, held_out = _split_dictionary(problem)
    views = Views(problem)
    judge = verdict.Judge(problem.x[: verdict.WORDS], problem.z[: verdict.WORDS], device=problem.device)
    best, took_off, details, history = _search(problem, settings, views, judge, given)
    pairs = best.pairs
    if took_off:  # Refining a failure would only make it slower.
        pairs, later_history = _refine(problem, settings, views, best)
        history += later_history
    learned = np.vstack([pairs, best.anchors])
    if len(held_out):
        alone, with_learning = (_right_words(problem, settings, chosen, held_out) for chosen in (given, learned))
        words = len(np.unique(held_out[:, 0]))
        details["held_out_p1"] = {"dictionary": len(alone) / words, "self_learning": len(with_learning) / words}
        # Held-out words resemble the dictionary's, which flatters it. So it must win by two standard errors.
        if len(alone) - len(with_learning) > 2 * len(alone ^ with_learning) ** 0.5:
            learned, details["start"] = given, "dictionary alone"
    learned = np.vstack([learned, held_out])
    return Solution(*_final_maps(problem, learned), details | {"pairs": len(learned)}, history, judge)


def _split_dictionary(problem: Problem) -> tuple[Indices, Indices]:
    """Return the pairs to learn from, and those of the words held out to decide whether self-learning helps."""
    if problem.pairs is None:
        return NO_PAIRS, NO_PAIRS
    words = np.unique(problem.pairs[:, 0])
    count = min(int(_HELD_OUT_SHARE * len(words)), _MOST_HELD_OUT)
    chosen = np.random.default_rng(problem.seed).permutation(words)[: count if count >= _FEWEST_HELD_OUT else 0]
    is_held_out = np.isin(problem.pairs[:, 0], chosen)
    return problem.pairs[~is_held_out], problem.pairs[is_held_out]


def _search(
    problem: Problem, settings: Settings, views: Views, judge: verdict.Judge, given: Indices
) -> tuple[Grown, bool, dict[str, Any], list[dict[str, Any]]]:
    """Return the best start by the verdict's measure, whether it passes, and the report's details and history."""
    tried: list[tuple[float, bool, Grown]] = []
    for grown in islice(grow_starts(problem, views, words=settings.words, given=given), settings.starts):
        pairs = np.vstack([grown.pairs, grown.anchors])
        x, z = views.take(verdict.WORDS, _JUDGED_WIDTH, anchors=pairs)
        maps = _reweighted(x, z, pairs)
        agreement = judge.agreement(matmul(x[: verdict.WORDS], maps[0]), matmul(z[: verdict.WORDS], maps[1]))
        threshold = judge.threshold(agreement, given_pairs=len(given))
        tried.append((agreement.value, agreement.value >= threshold, grown))
        if agreement.value >= max(threshold, min(_CLEAR_TAKE_OFF * threshold, verdict.CERTAIN)):
            break
    _, passes, best = max(tried, key=lambda attempt: attempt[0])
    summary = [{"start": grown.start, "agreement": round(value, 4)} for value, _, grown in tried]
    history = [record for *_, grown in tried for record in grown.history]
    return best, passes or len(given) > 0, {"start": best.start, "starts": summary}, history


def _refine(problem: Problem, settings: Settings, views: Views, best: Grown) -> tuple[Indices, list[dict[str, Any]]]:
    x, z = views.take(settings.words, _REFINED_WIDTH, anchors=np.vstack([best.pairs, best.anchors]))
    pairs, history = best.pairs, []
    for words, rounds in ((min(settings.words, 8000), 30), (settings.words, 2)):
        plan = CrossFit(words=words, shrinkage=0.5, rounds=rounds, patience=4, least_gain=0.001)
        name = f"refinement on {words:,} words, up to {rounds} rounds"
        pairs, records = cross_fit(problem, x, z, pairs, plan, anchors=best.anchors, name=name)
        history += records
    return pairs, history


def _reweighted(x: Floats, z: Floats, pairs: Indices) -> tuple[Floats, Floats]:
    """VecMap's final map, whitened only as far as the number of pairs supports."""
    return multi_step(x, z, pairs, MultiStep(shrinkage=max(x.shape[1], z.shape[1]) / len(pairs)))


def _final_maps(problem: Problem, pairs: Indices) -> tuple[Floats, Floats | None]:
    if problem.fixed_target:
        return procrustes(problem.x, problem.z, pairs), None
    return _reweighted(problem.x, problem.z, pairs)


def _right_words(problem: Problem, settings: Settings, pairs: Indices, held_out: Indices) -> set[int]:
    """Return the held-out words that a map fitted on `pairs` translates, among the frequent words and their own."""
    rows = [
        np.union1d(np.arange(min(settings.words, len(table))), held_out[:, side])
        for side, table in enumerate((problem.x, problem.z))
    ]
    source_map, target_map = _final_maps(problem, pairs)
    x, z = matmul(problem.x[rows[0]], source_map), problem.z[rows[1]]
    z = z if target_map is None else matmul(z, target_map)
    queries, query_of_pair = np.unique(held_out[:, 0], return_inverse=True)
    answers = rows[1][csls_queries(x, z, np.searchsorted(rows[0], queries), device=problem.device).indices[:, 0]]
    return set(held_out[answers[query_of_pair] == held_out[:, 1], 0].tolist())
