"""BLEU and chrF of translations, by sacrebleu, with confidence intervals and a paired bootstrap between systems.

sacrebleu tokenises, and turns counts into scores. The counts come from `ngram_matches`, which is much faster.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

from xlfast.corpus.extra import require
from xlfast.corpus.languages import UNDETERMINED, language_code, language_of
from xlfast.corpus.processes import map_in_processes
from xlfast.corpus.tokeniser import Tokeniser
from xlfast.errors import InputError
from xlfast.evaluation.bootstrap import Counts, Difference, Estimate, resampled_sums
from xlfast.evaluation.ngram_matches import bleu_counts, chrf_counts
from xlfast.evaluation.segments import Segments, Text, check_parallel, warn_if_accents_differ

# sacrebleu's other tokenisers download a model.
TOKENIZERS = ("13a", "intl", "zh", "char", "none", "ja-mecab", "ko-mecab")
MAX_RESAMPLES = 100_000

_RESAMPLED = ("bleu", "chrf")
_LINES_AT_ONCE = 4000  # Of all texts together.
_tokeniser = cache(Tokeniser)


@dataclass(frozen=True)
class TextScores:
    """One system's scores, from 0 to 100. `estimates` and `differences` have the keys "bleu" and "chrf".

    `differences` are from the first system of a comparison, which has none itself.
    """

    name: str
    lines: int
    bleu: float
    chrf: float
    multi_bleu: float
    precisions: list[float]
    brevity_penalty: float
    length_ratio: float
    signatures: dict[str, str]
    estimates: dict[str, Estimate] = field(repr=False, compare=False)
    differences: dict[str, Difference]

    def as_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        del fields["estimates"]
        return fields | {"intervals": {metric: list(found.interval) for metric, found in self.estimates.items()}}

    def _line(self, metric: str, label: str) -> str:
        low, high = self.estimates[metric].interval
        line = f"{label} {getattr(self, metric):.2f} (95% interval {low:.2f} to {high:.2f})"
        if change := self.differences.get(metric):
            line += f", gain {change.gain:+.2f} ({change.interval[0]:+.2f} to {change.interval[1]:+.2f})"
            line += f", p = {change.p:.3g}"
        return line

    def __str__(self) -> str:
        precisions = "/".join(f"{precision:.1f}" for precision in self.precisions)
        return (
            f"{self._line('bleu', 'BLEU')}\n"
            f"  precisions {precisions}, brevity penalty {self.brevity_penalty:.3f}, "
            f"length ratio {self.length_ratio:.3f}\n"
            f"{self._line('chrf', 'chrF')}\n"
            f"multi-bleu {self.multi_bleu:.2f}"
        )


def _word_by_word(tokenise_13a: Callable[[str], str], line: str) -> str:
    """No rule of 13a sees across a space or changes a run of letters and digits, and it caches its results."""
    return " ".join([word if word.isalnum() else tokenise_13a(word) for word in line.split(" ")])


@dataclass(frozen=True)
class _Metrics:
    """The choices that decide the scores. sacrebleu's metrics are built where they run, which may be a worker."""

    lang: str
    lowercase: bool
    tokenize: str | None
    tokenised: bool

    def build(self) -> dict[str, Any]:
        sacrebleu = require("sacrebleu", "score")
        try:
            standard = sacrebleu.BLEU(self.lowercase, force=True, tokenize=self.tokenize, trg_lang=self.lang)
        except RuntimeError as error:  # Japanese and Korean need packages of their own.
            raise InputError(f"{' '.join(str(error).split())}; or choose another --tokenize") from None
        if standard.tokenizer_signature == "13a":
            standard.tokenizer = partial(_word_by_word, standard.tokenizer)
        return {
            "bleu": standard,
            "chrf": sacrebleu.CHRF(lowercase=self.lowercase),
            "multi_bleu": sacrebleu.BLEU(self.lowercase, force=True, tokenize="none", smooth_method="none"),
        }

    def count(self, references: int, texts: list[list[str]]) -> dict[str, Counts]:
        """Return each metric's statistics (lines, systems, columns). `texts` are the references, then the systems."""
        metrics = self.build()
        tokens = texts if self.tokenised else [list(map(_tokeniser(self.lang), lines)) for lines in texts]

        def prepared(name: str, given: list[list[str]]) -> list[list[str]]:
            return [list(map(metrics[name]._preprocess_segment, lines)) for lines in given]

        return {
            "bleu": bleu_counts(prepared("bleu", texts), references),
            "chrf": chrf_counts(prepared("chrf", texts), references, metrics["chrf"]._compute_f_score),
            "multi_bleu": bleu_counts(prepared("multi_bleu", tokens), references),
        }

    def signatures(self, references: int, resamples: int, seed: int) -> dict[str, str]:
        signatures = {}
        for name, metric in self.build().items():
            metric.num_refs = references
            if name in _RESAMPLED:
                metric.n_bootstrap, metric.seed = resamples, seed
            signature = metric.get_signature()
            if name == "multi_bleu" and not self.tokenised:
                signature.update("tok", f"moses-{self.lang}")
            signatures[name] = signature.format()
        return signatures


def _statistics(metrics: _Metrics, references: list[Segments], systems: list[Segments]) -> dict[str, Counts]:
    texts = [text.lines for text in (*references, *systems)]
    step = max(_LINES_AT_ONCE // len(texts), 1)
    blocks = ([lines[start : start + step] for lines in texts] for start in range(0, len(texts[0]), step))
    counted = list(map_in_processes(partial(metrics.count, len(references)), blocks))
    return {name: np.concatenate([block[name] for block in counted]) for name in counted[0]}


def _estimates(score_of: Callable[[list[int]], Any], counts: Counts, resamples: int, seed: int) -> list[Estimate]:
    lines, systems, _ = counts.shape
    sums = resampled_sums(counts.reshape(lines, -1), resamples, seed).reshape(resamples, systems, -1)
    return [
        Estimate(score_of(whole).score, np.array([score_of(row).score for row in sums[:, system].tolist()]))
        for system, whole in enumerate(counts.sum(axis=0).tolist())
    ]


def _language(reference: Text, lang: str | None) -> str:
    if isinstance(reference, str | os.PathLike):
        return language_of(reference, lang)
    return UNDETERMINED if lang is None else language_code(lang)


def compare_systems(
    systems: Sequence[Text],
    *references: Text,
    lang: str | None = None,
    lowercase: bool = False,
    tokenize: str | None = None,
    tokenised: bool = False,
    allow_subwords: bool = False,
    resamples: int = 1000,
    seed: int = 12345,
    encoding: str = "utf-8",
) -> list[TextScores]:
    """Score each system against the references, and each after the first against that one, by a paired bootstrap.

    A system or a reference is a path, or its lines: detokenised text, unless it is declared `tokenised`. `lang`, by
    default the code in the reference's name, chooses multi-bleu's Moses rules and sacreBLEU's `tokenize`.
    """
    if isinstance(systems, str | os.PathLike) or not systems or not references:
        raise InputError("give a list of at least one system, and at least one reference")
    if [*systems, *references].count("-") > 1:
        raise InputError("standard input can be read only once")
    if tokenize not in (None, *TOKENIZERS):
        raise InputError(f"unknown tokeniser {tokenize!r}; choose from {', '.join(TOKENIZERS)}")
    if not 1 <= resamples <= MAX_RESAMPLES or seed < 0:
        raise InputError(f"resamples must be 1 to {MAX_RESAMPLES:,} and seed at least 0, not {resamples} and {seed}")
    wanted = [Segments.read(text, f"reference {number}", encoding) for number, text in enumerate(references, 1)]
    given = [Segments.read(text, f"system {number}", encoding) for number, text in enumerate(systems, 1)]
    check_parallel([*wanted, *given])
    warn_if_accents_differ([*wanted, *given])
    for text in (*given, *wanted):
        if not allow_subwords:
            text.refuse_subwords()
        if not tokenised and not allow_subwords:
            text.warn_if_tokenised()

    # Moses's rules would cut each marker off its piece.
    tokenised = tokenised or allow_subwords
    metrics = _Metrics(_language(references[0], lang), lowercase, tokenize, tokenised)
    score_of = {name: metric._compute_score_from_stats for name, metric in metrics.build().items()}
    counts = _statistics(metrics, wanted, given)
    estimates = {name: _estimates(score_of[name], counts[name], resamples, seed) for name in _RESAMPLED}
    signatures = metrics.signatures(len(wanted), resamples, seed)

    def scores(system: int) -> TextScores:
        whole = {name: score_of[name](counts[name][:, system].sum(axis=0).tolist()) for name in counts}
        return TextScores(
            name=given[system].name,
            lines=len(given[system].lines),
            bleu=whole["bleu"].score,
            chrf=whole["chrf"].score,
            multi_bleu=whole["multi_bleu"].score,
            precisions=whole["bleu"].precisions,
            brevity_penalty=whole["bleu"].bp,
            length_ratio=whole["bleu"].ratio,
            signatures=signatures,
            estimates={name: found[system] for name, found in estimates.items()},
            differences={name: found[system].against(found[0]) for name, found in estimates.items() if system},
        )

    return list(map(scores, range(len(given))))


def score(hypotheses: Text, *references: Text, **options: Any) -> TextScores:
    """Score one system. The options are those of `compare_systems`."""
    return compare_systems([hypotheses], *references, **options)[0]


def bleu(hypotheses: Text, *references: Text, lowercase: bool = False, tokenize: str = "13a") -> float:
    """Return sacreBLEU alone, for a tuning loop. The texts must match line by line, and may hold anything."""
    texts = [Segments.read(hypotheses, "the translation", "utf-8")]
    texts += [Segments.read(text, "the reference", "utf-8") for text in references]
    check_parallel(texts)
    metric = _Metrics(UNDETERMINED, lowercase, tokenize, tokenised=True).build()["bleu"]
    return float(metric.corpus_score(texts[0].lines, [text.lines for text in texts[1:]]).score)
