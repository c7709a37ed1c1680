"""What MUSE's two training scripts share: flags, scoring and keeping the best map, refinement and export."""

import argparse
from pathlib import Path

import numpy as np

from xlfast.compat.muse._criterion import CRITERION, build_dictionary, log_criterion
from xlfast.compat.muse._experiment import Experiment, common_parser, read_lower_case
from xlfast.compat.muse._report import log_evaluations
from xlfast.dense import Floats
from xlfast.errors import InputError
from xlfast.io import Embeddings, atomic_output, load, save
from xlfast.io.formats.muse import encode_array
from xlfast.mapping.judging import judge_maps, warn_if_failed
from xlfast.mapping.refinement import DictionaryRule, MappedSpace
from xlfast.mapping.transform import Transform


def trainer_parser(script: str, description: str, *, build: str, max_rank: int) -> argparse.ArgumentParser:
    parser = common_parser(script, description, languages=("en", "es"))
    add = parser.add_argument
    add("--seed", type=int, default=-1, help="-1 is a random one")
    add("--export", default="txt", choices=["txt", "pth", ""], help="format of the mapped vectors; empty is none")
    add("--n_refinement", type=int, default=5, help="rounds of dictionary building and Procrustes")
    add("--dico_method", default="csls_knn_10", help="nn, invsm_beta_B or csls_knn_K")
    add("--dico_build", default=build, choices=["S2T", "T2S", "S2T|T2S", "S2T&T2S"])
    add("--dico_threshold", type=float, default=0, help="the least confidence of a pair")
    add("--dico_max_rank", type=int, default=max_rank, help="words that may be paired; 0 is all")
    add("--dico_min_size", type=int, default=0, help="pairs spared by the threshold")
    add("--dico_max_size", type=int, default=0, help="the most pairs; 0 is no limit")
    return parser


def checked_rule(flags: argparse.Namespace) -> DictionaryRule:
    """Check the flags of `trainer_parser`, and return their rule for building dictionaries."""
    if flags.export and flags.src_lang == flags.tgt_lang:
        raise InputError("--src_lang and --tgt_lang must differ, since they name the two exported files")
    if flags.export and any(Path(path).is_fifo() for path in (flags.src_emb, flags.tgt_emb)):
        raise InputError("the export reads the vectors again, so --src_emb and --tgt_emb must be files, not pipes")
    return DictionaryRule(
        flags.dico_method,
        flags.dico_build,
        flags.dico_max_rank,
        flags.dico_max_size,
        flags.dico_min_size,
        flags.dico_threshold,
    )


class Trainer:
    """Loads both languages, and keeps the best of the maps that it is given to score."""

    def __init__(self, experiment: Experiment, rule: DictionaryRule, metric: str = CRITERION) -> None:
        self._experiment, self._log, self._rule, self._metric = experiment, experiment.log, rule, metric
        self.source, self._source_normaliser = experiment.load("src")
        self.target, self._target_normaliser = experiment.load("tgt")
        if experiment.flags.dico_eval != "default":  # An unusable one should not wait for the first epoch.
            read_lower_case(experiment.flags.dico_eval).match(self.source, self.target)
        self.record = -np.inf
        self._best: MappedSpace | None = None
        self._best_file = experiment.folder / "best_mapping.pth"

    def space(self, w: Floats) -> MappedSpace:
        return MappedSpace(self.source.vectors, self.target.vectors, w, device=self._experiment.device)

    def refined(self, space: MappedSpace) -> MappedSpace:
        return space.refitted(build_dictionary(self._experiment, space, self._rule))

    def evaluate(self, space: MappedSpace) -> dict[str, float]:
        mapped = Embeddings(self.source.words, space.unit[0])
        return log_evaluations(self._experiment, mapped, self.target) | log_criterion(self._experiment, space)

    def conclude(self, space: MappedSpace, results: dict[str, float]) -> None:
        """Log the results of an epoch or a refinement, and save its map if that is the best so far."""
        self._experiment.log_results(results)
        if results[self._metric] > self.record:
            self.record, self._best = results[self._metric], space
            self._log.info('* Best value for "%s": %.5f', self._metric, self.record)
            self._log.info("* Saving the mapping to %s ...", self._best_file)
            with atomic_output(self._best_file) as file:
                file.write(encode_array(np.ascontiguousarray(space.w.T, np.float32)))

    def best(self, otherwise: Floats) -> MappedSpace:
        """Return the best map so far, or that of `otherwise` if none was scored."""
        if self._best is None:
            return self.space(otherwise)
        self._log.info("* Reloading the best model from %s ...", self._best_file)
        return self._best

    def finish(self, otherwise: Floats, *, given_pairs: int = 0) -> None:
        """Export the best map, if asked to, and warn if it seems to have failed."""
        if self._experiment.flags.export:
            self._export(self.best(otherwise).w)
        w = otherwise if self._best is None else self._best.w
        sides = self.source.vectors, self.target.vectors
        warn_if_failed(judge_maps(*sides, (w, None), given_pairs=given_pairs))

    def _export(self, w: Floats) -> None:
        """Write every word of both files, in its own case."""
        flags = self._experiment.flags
        sides = {
            "source": (flags.src_emb, flags.src_lang, Transform.of(self.source.width, self._source_normaliser, w)),
            "target": (flags.tgt_emb, flags.tgt_lang, Transform(self.target.width, self._target_normaliser)),
        }
        self._log.info("Reloading all embeddings for mapping ...")
        tables = {side: load(path, quiet=True) for side, (path, _, _) in sides.items()}
        for table in tables.values():
            self._log.info("Loaded %i pre-trained word embeddings.", len(table))
        self._log.info("Map source embeddings to the target space ...")
        for side, (_, language, transform) in sides.items():
            path = self._experiment.folder / f"vectors-{language}.{flags.export}"
            self._log.info("Writing %s embeddings to %s ...", side, path)
            mapped = Embeddings(tables[side].words, transform.apply(tables[side].vectors))
            save(mapped, path, numbers="%.5f", language=language)
