"""VecMap's map_embeddings.py."""

import argparse
import sys
import time
from typing import TextIO

import numpy as np

from xlfast.compat.vecmap._map_flags import parse
from xlfast.dense import Floats, Indices, matmul
from xlfast.io import Dictionary, Embeddings, check_outputs, load, read_dictionary, writer
from xlfast.io.outputs import outputs_together
from xlfast.mapping.judging import judge_maps, warn_if_failed
from xlfast.mapping.methods import vecmap
from xlfast.mapping.problem import Problem, Record
from xlfast.mapping.self_learning import self_learn
from xlfast.mapping.solvers import MultiStep, Side, least_squares, multi_step, procrustes, warn_if_underdetermined
from xlfast.normalisation import normalise
from xlfast.search import topk

_SIDES: dict[str | None, Side | None] = {"src": "source", "trg": "target", None: None}


def main(arguments: list[str]) -> None:
    flags = parse(arguments)
    # As in VecMap, a table may be mapped in place.
    check_outputs([flags.init_dictionary, flags.validation], [flags.src_output, flags.trg_output, flags.log])
    check_outputs([flags.src_input, flags.trg_input], [flags.log])
    settings = vecmap.Settings(
        init_words=flags.unsupervised_vocab,
        cutoff=flags.vocabulary_cutoff,
        neighbourhood=flags.csls_neighborhood,
        direction=flags.direction,
        keep=min(1.0, flags.stochastic_initial),
        multiplier=flags.stochastic_multiplier,
        patience=flags.stochastic_interval,
        threshold=flags.threshold,
    )
    seeds = read_dictionary(flags.init_dictionary, encoding=flags.encoding) if flags.start == "supervised" else None
    validation = read_dictionary(flags.validation, encoding=flags.encoding) if flags.validation else None
    tables = [load(path, encoding=flags.encoding) for path in (flags.src_input, flags.trg_input)]
    precision = np.float64 if flags.precision == "fp64" else np.float32
    x, z = (normalise(table.vectors.astype(precision, copy=False), flags.normalize) for table in tables)
    source, target = tables
    problem = Problem(
        x,
        z,
        source.words,
        target.words,
        _known_pairs(seeds, source, target) if seeds else None,
        normalisation=tuple(flags.normalize),
        seed=flags.seed % 2**63,
        device=flags.device,
    )

    with outputs_together() as stack:
        outputs = [
            stack.enter_context(writer(path, count=len(table), format="text", encoding=flags.encoding))
            for path, table in zip((flags.src_output, flags.trg_output), tables, strict=True)
        ]
        log = stack.enter_context(open(flags.log, "w", encoding=flags.encoding)) if flags.log else None  # noqa: PTH123, SIM115
        pairs = vecmap.starting_pairs(problem, settings, flags.start)
        if flags.self_learning:
            checker = _Validation(validation, source, target, problem) if validation else None
            reporter = _Reporter(checker, log, verbose=flags.verbose) if log or flags.verbose else None
            pairs = self_learn(x, z, pairs, settings, seed=problem.seed, device=flags.device, observe=reporter).pairs
        else:
            warn_if_underdetermined(x, z, pairs, remedy="--semi_supervised")
        mapped = _mapped(x, z, pairs, flags)
        for output, table, rows in zip(outputs, tables, mapped, strict=True):
            output.write(Embeddings(table.words, rows))
    warn_if_failed(judge_maps(*mapped, given_pairs=len(seeds.pairs) if seeds else 0, device=flags.device))


def _known_pairs(dictionary: Dictionary, source: Embeddings, target: Embeddings) -> Indices:
    unknown = [(left, right) for left, right in dictionary if left not in source or right not in target]
    sys.stderr.write("".join(f"WARNING: OOV dictionary entry ({left} - {right})\n" for left, right in unknown))
    return dictionary.match(source, target).pairs


def _mapped(x: Floats, z: Floats, pairs: Indices, flags: argparse.Namespace) -> tuple[Floats, Floats]:
    if flags.orthogonal or flags.unconstrained:
        return matmul(x, (procrustes if flags.orthogonal else least_squares)(x, z, pairs)), z
    dewhiten = _SIDES[flags.src_dewhiten], _SIDES[flags.trg_dewhiten]
    steps = MultiStep(flags.whiten, flags.src_reweight, flags.trg_reweight, *dewhiten, max(0, flags.dim_reduction))
    source_map, target_map = multi_step(x, z, pairs, steps)
    return matmul(x, source_map), matmul(z, target_map)


class _Validation:
    """Scores a rotation on a dictionary, by the plain dot product over the whole target vocabulary."""

    def __init__(self, dictionary: Dictionary, source: Embeddings, target: Embeddings, problem: Problem) -> None:
        self._problem = problem
        self._pairs = dictionary.match(source, target).pairs
        self._rows, self._of_pair = np.unique(self._pairs[:, 0], return_inverse=True)
        self._coverage = len(self._rows) / len({word for word, _ in dictionary})

    def __call__(self, rotation: Floats) -> dict[str, float]:
        z, gold = self._problem.z, self._pairs[:, 1]
        queries = matmul(self._problem.x[self._rows], rotation)
        best = topk(queries, z, 1, device=self._problem.device).indices[:, 0]
        similarities = np.full(len(queries), -np.inf)
        np.maximum.at(similarities, self._of_pair, np.einsum("ij,ij->i", queries[self._of_pair], z[gold]))
        accuracy = len(np.unique(self._of_pair[best[self._of_pair] == gold])) / len(queries)
        return {"similarity": float(similarities.mean()), "accuracy": accuracy, "coverage": self._coverage}


class _Reporter:
    """Prints an iteration as -v and --log ask."""

    def __init__(self, validation: _Validation | None, log: TextIO | None, *, verbose: bool) -> None:
        self._validation, self._log, self._verbose = validation, log, verbose
        self._started = time.perf_counter()

    def __call__(self, record: Record, rotation: Floats) -> None:
        scores = self._validation(rotation) if self._validation else {}
        seconds = time.perf_counter() - self._started
        if self._verbose:
            shares = {"Objective:": record["objective"], "Drop probability:": 1 - record["keep"]}
            shares |= {f"Val. {name}:": value for name, value in scores.items()}
            lines = [f"\t- {label:<18}{100 * value:9.4f}%" for label, value in shares.items()]
            print("", f"ITERATION {record['iteration']} ({seconds:.2f}s)", *lines, sep="\n", file=sys.stderr)
        if self._log:
            checked = "\t".join(f"{100 * value:.6f}" for value in scores.values())
            fields = record["iteration"], f"{100 * record['objective']:.6f}", checked, f"{seconds:.6f}"
            print(*fields, sep="\t", file=self._log, flush=True)
        self._started = time.perf_counter()
