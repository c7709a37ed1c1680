"""Align embedding spaces across languages, on exact nearest-neighbour kernels."""

from typing import TYPE_CHECKING

from xlfast.lazy import lazy_exports

__version__ = "0.2.0"

# Public names load on first use, so that `xlfast --help` does not wait for NumPy.
_EXPORTS = {
    "xlfast.backends": ("using",),
    "xlfast.corpus.cleaning": ("Limits",),
    "xlfast.corpus.phrases": ("frequent_phrases", "merge_phrases"),
    "xlfast.corpus.preparation": ("prepare", "prepare_parallel"),
    "xlfast.corpus.restoration": ("restore",),
    "xlfast.corpus.subwords": ("Segmenter", "apply_subwords", "learn_subwords", "undo_subwords"),
    "xlfast.corpus.vocabulary": ("count_words",),
    "xlfast.embedding.phrases": ("average_phrases", "embed_phrases"),
    "xlfast.embedding.words": ("embed", "embed_joint"),
    "xlfast.errors": ("DeviceError", "FormatError", "InputError", "XlfastError", "XlfastWarning"),
    "xlfast.evaluation": ("evaluate",),
    "xlfast.evaluation.bleu": ("compare_systems", "score"),
    "xlfast.evaluation.word_lists": ("common_p1", "evaluate_on_lists"),
    "xlfast.io": ("Embeddings", "load", "read_dictionary", "save"),
    "xlfast.mapping.alignment": ("Alignment",),
    "xlfast.mapping.api": ("align", "align_many"),
    "xlfast.lexicon": ("Lexicon", "build_lexicon", "lookup"),
    "xlfast.mining": ("Pairs", "mine"),
    "xlfast.progress": ("show_progress",),
    "xlfast.search": ("Induction", "Neighbours", "csls", "induce", "logsumexp", "similarity_init", "topk", "topk_both"),
    "xlfast.search.index": ("Index",),
    "xlfast.workflow.pipeline": ("pipeline",),
}
__all__ = sorted(name for names in _EXPORTS.values() for name in names)
__getattr__, __dir__ = lazy_exports(__name__, _EXPORTS)

if TYPE_CHECKING:
    from xlfast.backends import using as using
    from xlfast.corpus.cleaning import Limits as Limits
    from xlfast.corpus.phrases import frequent_phrases as frequent_phrases
    from xlfast.corpus.phrases import merge_phrases as merge_phrases
    from xlfast.corpus.preparation import prepare as prepare
    from xlfast.corpus.preparation import prepare_parallel as prepare_parallel
    from xlfast.corpus.restoration import restore as restore
    from xlfast.corpus.subwords import Segmenter as Segmenter
    from xlfast.corpus.subwords import apply_subwords as apply_subwords
    from xlfast.corpus.subwords import learn_subwords as learn_subwords
    from xlfast.corpus.subwords import undo_subwords as undo_subwords
    from xlfast.corpus.vocabulary import count_words as count_words
    from xlfast.embedding.phrases import average_phrases as average_phrases
    from xlfast.embedding.phrases import embed_phrases as embed_phrases
    from xlfast.embedding.words import embed as embed
    from xlfast.embedding.words import embed_joint as embed_joint
    from xlfast.errors import DeviceError as DeviceError
    from xlfast.errors import FormatError as FormatError
    from xlfast.errors import InputError as InputError
    from xlfast.errors import XlfastError as XlfastError
    from xlfast.errors import XlfastWarning as XlfastWarning
    from xlfast.evaluation import evaluate as evaluate
    from xlfast.evaluation.bleu import compare_systems as compare_systems
    from xlfast.evaluation.bleu import score as score
    from xlfast.evaluation.word_lists import common_p1 as common_p1
    from xlfast.evaluation.word_lists import evaluate_on_lists as evaluate_on_lists
    from xlfast.io import Embeddings as Embeddings
    from xlfast.io import load as load
    from xlfast.io import read_dictionary as read_dictionary
    from xlfast.io import save as save
    from xlfast.lexicon import Lexicon as Lexicon
    from xlfast.lexicon import build_lexicon as build_lexicon
    from xlfast.lexicon import lookup as lookup
    from xlfast.mapping.alignment import Alignment as Alignment
    from xlfast.mapping.api import align as align
    from xlfast.mapping.api import align_many as align_many
    from xlfast.mining import Pairs as Pairs
    from xlfast.mining import mine as mine
    from xlfast.progress import show_progress as show_progress
    from xlfast.search import Induction as Induction
    from xlfast.search import Neighbours as Neighbours
    from xlfast.search import csls as csls
    from xlfast.search import induce as induce
    from xlfast.search import logsumexp as logsumexp
    from xlfast.search import similarity_init as similarity_init
    from xlfast.search import topk as topk
    from xlfast.search import topk_both as topk_both
    from xlfast.search.index import Index as Index
    from xlfast.workflow.pipeline import pipeline as pipeline
