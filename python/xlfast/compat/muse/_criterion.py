"""MUSE's printed lines for dictionary building and for its unsupervised criterion."""

from xlfast.compat.muse._experiment import Experiment
from xlfast.dense import Indices
from xlfast.mapping.refinement import CRITERION_WORDS, DictionaryRule, MappedSpace

CRITERION = f"mean_cosine-csls_knn_10-S2T-{CRITERION_WORDS}"


def build_dictionary(experiment: Experiment, space: MappedSpace, rule: DictionaryRule) -> Indices:
    experiment.log.info("Building the train dictionary ...")
    pairs = space.dictionary(rule)
    experiment.log.info("New train dictionary of %i pairs.", len(pairs))
    return pairs


def log_criterion(experiment: Experiment, space: MappedSpace) -> dict[str, float]:
    """Log the mean cosines, and return them under MUSE's keys."""
    results = {}
    for retrieval in ("nn", "csls_knn_10"):
        cosine = space.mean_cosine(
            build_dictionary(experiment, space, DictionaryRule(retrieval, max_rank=CRITERION_WORDS))
        )
        experiment.log.info("Mean cosine (%s method, S2T build, %i max size): %.5f", retrieval, CRITERION_WORDS, cosine)
        results[f"mean_cosine-{retrieval}-S2T-{CRITERION_WORDS}"] = cosine
    return results
