"""Short lists for two aligned tables, and spelling weights fitted on a dictionary induced from them."""

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Floats, Indices
from xlfast.hybrid.choice import fit_choice
from xlfast.hybrid.evidence import FEATURES, Vocabulary, features
from xlfast.hybrid.ranker import SHORTLIST, Ranker
from xlfast.io import Embeddings
from xlfast.normalisation import normalise
from xlfast.search import Neighbours, csls_with_means

# The fit takes evenly spaced words among the most frequent ones.
_FIT_WORDS = 4000
_FIT_RANKS = 20_000


def hybrid_queries(
    source: Embeddings, target: Embeddings, queries: Indices, k: int, *, neighbourhood: int = 10, device: str = "auto"
) -> Neighbours:
    """Return the `k` best rows of `target` for the rows `queries` of `source`, scored by confidence."""
    forward, _ = fit_rankers(source, target, shortlist=max(k, SHORTLIST), neighbourhood=neighbourhood, device=device)
    return forward.translate(queries, k)


def fit_rankers(
    source: Embeddings, target: Embeddings, *, shortlist: int = SHORTLIST, neighbourhood: int = 10, device: str = "auto"
) -> tuple[Ranker, Ranker]:
    """Return rankers from `source` to `target` and back. They share their weights."""
    x, y = source.vectors, target.vectors
    forward, backward, x_means, y_means = csls_with_means(x, y, shortlist, neighbourhood=neighbourhood, device=device)
    left, right = Vocabulary(source.words), Vocabulary(target.words)
    left.prepare(np.arange(len(source)))
    right.prepare(np.arange(len(target)))
    best_target, best_source = forward.indices[:, 0].copy(), backward.indices[:, 0].copy()

    weights = _fit_weights(left, right, forward.indices, best_source)
    _admit_namesakes(forward, _namesakes(left, right), x, y, x_means, y_means)
    _admit_namesakes(backward, _namesakes(right, left), y, x, y_means, x_means)
    return (
        Ranker(left, right, forward.indices, forward.scores, best_source, weights),
        Ranker(right, left, backward.indices, backward.scores, best_target, weights),
    )


def _fit_weights(
    source: Vocabulary, target: Vocabulary, candidates: Indices, best_source: Indices
) -> NDArray[np.float64]:
    """Learn how mutual CSLS neighbours, taken as translations, differ in spelling from the other candidates."""
    span = min(len(candidates), _FIT_RANKS)
    rows = np.linspace(0, span - 1, min(span, _FIT_WORDS)).round().astype(np.int64)
    rows = rows[best_source[candidates[rows, 0]] == rows]
    if not len(rows):
        return np.zeros(len(FEATURES))
    return fit_choice(features(source, target, rows, candidates[rows]))


def _namesakes(source: Vocabulary, target: Vocabulary) -> Indices:
    """Return each source word's row in the target, or else the first target that sounds the same, or else -1."""
    rows = range(len(target.words) - 1, -1, -1)
    by_word = dict(zip(target.forms.word[::-1], rows, strict=True))
    by_sound = dict(zip(target.forms.sounds[::-1], rows, strict=True))
    pairs = zip(source.forms.word, source.forms.sounds, strict=True)
    return np.array([by_word.get(word, by_sound.get(sounds, -1)) for word, sounds in pairs])


def _admit_namesakes(
    found: Neighbours, namesakes: Indices, x: Floats, y: Floats, x_means: Floats, y_means: Floats
) -> None:
    """Give the last place of a short list to the word's namesake, if CSLS left it out: rare words have poor vectors."""
    rows = np.flatnonzero((namesakes >= 0) & (found.indices != namesakes[:, None]).all(axis=1))
    partners = namesakes[rows]
    cosines = np.einsum("ij,ij->i", normalise(x[rows], ["unit"]), normalise(y[partners], ["unit"]))
    found.indices[rows, -1] = partners
    found.scores[rows, -1] = 2 * cosines - x_means[rows] - y_means[partners]
