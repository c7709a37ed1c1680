"""MUSE's evaluations, with its log lines and its keys. Test sets that are absent are skipped."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

from xlfast.compat.muse._experiment import Experiment, read_lower_case
from xlfast.compat.muse._sentences import sentence_tasks
from xlfast.dense import Indices
from xlfast.evaluation.retrieval import Settings
from xlfast.evaluation.similarity import RatedPair, read_rated_pairs, word_similarity
from xlfast.evaluation.translation import top_precision
from xlfast.io import Embeddings

Results = dict[str, float]

_RULES = {"nn": "cosine", "csls_knn_10": "csls"}
_RANKS = (1, 5, 10)
_RULER = "=" * 68
_ROW = "%30s %10s %13s %12s"


def log_evaluations(experiment: Experiment, source: Embeddings, target: Embeddings | None) -> Results:
    """Evaluate `source`, which is already mapped, and `target`. Return the figures under MUSE's keys."""
    results = _monolingual_similarity(experiment, source, target)
    if target is not None:
        results |= _crosslingual_similarity(experiment, source, target)
        results |= _word_translation(experiment, source, target)
        results |= _sentence_retrieval(experiment, source, target)
    return results


def _rated_pairs(path: Path) -> list[RatedPair]:
    return read_rated_pairs(path, skip_phrases="SEMEVAL17" in path.name or "EN-IT_MWS353" in path.name)


def _similarity_table(
    experiment: Experiment, sets: Mapping[str, list[RatedPair]], source: Embeddings, target: Embeddings
) -> Results:
    for line in (_RULER, _ROW % ("Dataset", "Found", "Not found", "Rho"), _RULER):
        experiment.log.info(line)
    results = {}
    for name, pairs in sets.items():
        scores = word_similarity(source, pairs, target, case="lower")
        missing = scores.test_pairs - scores.covered_pairs
        experiment.log.info(_ROW, name, scores.covered_pairs, missing, f"{scores.spearman:.4f}")
        results[name] = scores.spearman
    experiment.log.info(_RULER)
    return results


def _monolingual_similarity(experiment: Experiment, source: Embeddings, target: Embeddings | None) -> Results:
    sides = {}
    for side, table in (("src", source), ("tgt", target)):
        code = getattr(experiment.flags, f"{side}_lang")
        files = sorted((experiment.data / "monolingual" / code).glob("*"))
        sets = {path.stem: _rated_pairs(path) for path in files if path.name.startswith(f"{code.upper()}_")}
        if sets and table is not None:
            sides[side] = _similarity_table(experiment, sets, table, table)

    results, means = {}, []
    for side, scores in sides.items():
        means.append(fmean(scores.values()))
        label = "source" if side == "src" else "target"
        experiment.log.info("Monolingual %s word similarity score average: %.5f", label, means[-1])
        results[f"{side}_ws_monolingual_scores"] = means[-1]
        results |= {f"{side}_{name}": score for name, score in scores.items()}
    if len(means) == 2:
        experiment.log.info("Monolingual word similarity score average: %.5f", fmean(means))
        results["ws_monolingual_scores"] = fmean(means)
    return results


def _crosslingual_similarity(experiment: Experiment, source: Embeddings, target: Embeddings) -> Results:
    first, second = experiment.flags.src_lang, experiment.flags.tgt_lang
    for left, right, tables in ((first, second, (source, target)), (second, first, (target, source))):
        if (path := experiment.data / "crosslingual" / "wordsim" / f"{left}-{right}-SEMEVAL17.txt").is_file():
            name = f"{first}_{second}_SEMEVAL17".upper()
            score = _similarity_table(experiment, {name: _rated_pairs(path)}, *tables)[name]
            experiment.log.info("Cross-lingual word similarity score average: %.5f", score)
            return {"ws_crosslingual_scores": score, f"src_tgt_{name}": score}
    return {}


def _precisions(
    experiment: Experiment, source: Embeddings, target: Embeddings, pairs: Indices, method: str, queries: str
) -> Results:
    settings = Settings(device=experiment.device)
    shares = top_precision(source, target, pairs, _RANKS, retrieval=_RULES[method], settings=settings)
    for k, share in zip(_RANKS, shares, strict=True):
        experiment.log.info("%s - %s - Precision at k = %i: %f", queries, method, k, 100 * share)
    return {f"precision_at_{k}-{method}": 100 * share for k, share in zip(_RANKS, shares, strict=True)}


def _word_translation(experiment: Experiment, source: Embeddings, target: Embeddings) -> Results:
    path = experiment.flags.dico_eval
    if path == "default" and not (path := experiment.default_dictionary("5000-6500")).is_file():
        experiment.log.info("No evaluation dictionary at %s, so word translation is not scored.", path)
        return {}
    test = read_lower_case(path)
    results: Results = {}
    for method in _RULES:
        pairs = experiment.log_match(test, source, target)
        words = len(set(pairs[:, 0].tolist()))
        results |= _precisions(experiment, source, target, pairs, method, f"{words} source words")
    return results


def _sentence_retrieval(experiment: Experiment, source: Embeddings, target: Embeddings) -> Results:
    results: Results = {}
    tasks = sentence_tasks(experiment, source, target)
    for method in _RULES:
        for task in tasks:
            queries = f"{len(task.queries)} queries ({task.language.upper()})"
            scores = _precisions(experiment, task.queries, task.keys, task.pairs, method, queries)
            results |= {f"{task.direction}_{name}": score for name, score in scores.items()}
    return results
