"""MUSE's evaluate.py."""

from xlfast.compat.muse._experiment import common_parser, open_experiment
from xlfast.compat.muse._report import log_evaluations
from xlfast.errors import InputError


def main(arguments: list[str]) -> None:
    parser = common_parser("evaluate", "Evaluate one vector file, or two that are aligned.", languages=("", ""))
    flags = parser.parse_args(arguments)
    if not flags.src_lang:
        raise InputError("--src_lang is needed")
    with open_experiment(flags) as experiment:
        source = experiment.load("src")[0]
        log_evaluations(experiment, source, experiment.load("tgt")[0] if flags.tgt_lang else None)
