"""MUSE's supervised.py."""

from xlfast.compat.muse._criterion import CRITERION
from xlfast.compat.muse._experiment import boolean, open_experiment, read_lower_case
from xlfast.compat.muse._trainer import Trainer, checked_rule, trainer_parser
from xlfast.errors import InputError
from xlfast.mapping.seeds import identical_pairs
from xlfast.mapping.solvers import procrustes, warn_if_underdetermined

_TEST_METRIC = "precision_at_1-csls_knn_10"


def main(arguments: list[str]) -> None:
    parser = trainer_parser(
        "supervised", "Fit a rotation to a dictionary, and refine it.", build="S2T&T2S", max_rank=10_000
    )
    add = parser.add_argument
    add("--dico_train", default="default", help="a file, identical_char, or default for the file in MUSE's data folder")
    add(
        "--select_on_test", type=boolean, default=False, help="keep the map that does best on --dico_eval, as MUSE does"
    )
    flags = parser.parse_args(arguments)
    rule = checked_rule(flags)
    if rule.max_size and not rule.min_size < rule.max_size < rule.max_rank:
        raise InputError("--dico_max_size must lie strictly between --dico_min_size and --dico_max_rank")

    with open_experiment(flags) as experiment:
        if (
            flags.select_on_test
            and flags.dico_eval == "default"
            and not experiment.default_dictionary("5000-6500").exists()
        ):
            raise InputError("--select_on_test needs a test dictionary: give --dico_eval")
        seed_file = experiment.default_dictionary("0-5000") if flags.dico_train == "default" else flags.dico_train
        dictionary = None if seed_file == "identical_char" else read_lower_case(seed_file)
        log, metric = experiment.log, _TEST_METRIC if flags.select_on_test else CRITERION
        trainer = Trainer(experiment, rule, metric)
        source, target = trainer.source, trainer.target
        if dictionary:
            pairs = experiment.log_match(dictionary, source, target)
        else:
            pairs = identical_pairs(source.words, target.words)
            if len(pairs) == 0:
                raise InputError("the two vocabularies share no words; give --dico_train a file")
            log.info("Found %i pairs of identical character strings.", len(pairs))
        warn_if_underdetermined(source.vectors, target.vectors, pairs, remedy="xlfast map --dictionary")
        log.info("Validation metric: %s", metric)
        if flags.select_on_test:
            log.warning("The map is chosen on the test dictionary, so its precision there is optimistic.")

        space = trainer.space(procrustes(source.vectors, target.vectors, pairs))
        for number in range(flags.n_refinement + 1):
            log.info("Starting iteration %i...", number)
            space = trainer.refined(space) if number else space
            trainer.conclude(space, {"n_iter": number} | trainer.evaluate(space))
            log.info("End of iteration %i.\n\n", number)
        trainer.finish(space.w, given_pairs=len(pairs))
