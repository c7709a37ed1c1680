"""The flags and presets of VecMap's map_embeddings.py."""

import argparse
import sys
import warnings
from typing import Any

from xlfast.backends import resolve_device
from xlfast.errors import InputError, XlfastWarning
from xlfast.normalisation import STEPS

_REFUSED = 255

_FULL = {
    "normalize": ["unit", "center", "unit"],
    "whiten": True,
    "src_reweight": 0.5,
    "trg_reweight": 0.5,
    "src_dewhiten": "src",
    "trg_dewhiten": "trg",
}
_SELF_LEARNING = _FULL | {"self_learning": True, "vocabulary_cutoff": 20_000, "csls_neighborhood": 10}
_UNSUPERVISED = _SELF_LEARNING | {"init_unsupervised": True, "unsupervised_vocab": 4000}
_ORTHOGONAL = {"normalize": ["unit", "center"], "orthogonal": True}
_ACL2017 = _ORTHOGONAL | {
    "self_learning": True,
    "direction": "forward",
    "stochastic_initial": 1.0,
    "stochastic_interval": 1,
}

# Name: whether it takes a dictionary, what it does, and the defaults that it changes.
_PRESETS: dict[str, tuple[bool, str, dict[str, Any]]] = {
    "supervised": (True, "fit a large dictionary", _FULL),
    "semi_supervised": (True, "self-learn from a small dictionary", _SELF_LEARNING),
    "identical": (False, "self-learn from shared spellings", _SELF_LEARNING | {"init_identical": True}),
    "unsupervised": (False, "self-learn from the vectors alone", _UNSUPERVISED),
    "acl2018": (False, "the same as --unsupervised", _UNSUPERVISED),
    "aaai2018": (
        True,
        "that paper's multi-step map",
        _FULL | {"normalize": ["unit", "center"], "src_reweight": 0, "trg_reweight": 1},
    ),
    "acl2017": (False, "that paper's self-learning, from numerals", _ACL2017 | {"init_numerals": True}),
    "acl2017_seed": (True, "that paper's self-learning, from a dictionary", _ACL2017),
    "emnlp2016": (True, "that paper's orthogonal map", _ORTHOGONAL),
}
_STARTS = ("unsupervised", "numerals", "identical")  # By priority.
_MULTI_STEP_FLAGS = ("whiten", "src_reweight", "trg_reweight", "src_dewhiten", "trg_dewhiten", "dim_reduction")


def parse(arguments: list[str]) -> argparse.Namespace:
    """Return the flags with their preset applied, and with `start` (a mode of method vecmap) and `device` added."""
    parser = _parser()
    given = parser.parse_args(arguments)
    for name, (takes_dictionary, _, defaults) in _PRESETS.items():
        if value := getattr(given, name):
            parser.set_defaults(**defaults, **({"init_dictionary": value} if takes_dictionary else {}))
    flags = parser.parse_args(arguments)
    if (flags.src_dewhiten or flags.trg_dewhiten) and not flags.whiten:
        print("ERROR: De-whitening requires whitening first", file=sys.stderr)
        raise SystemExit(_REFUSED)

    flags.device = resolve_device("cuda" if flags.cuda else "auto")
    flags.start = next((start for start in _STARTS if getattr(flags, f"init_{start}")), "supervised")
    if flags.start != "supervised" and flags.init_dictionary:
        _warn(f"the dictionary {flags.init_dictionary} is ignored, because the {flags.start} start comes first")
    if flags.start == "supervised" and not flags.init_dictionary:
        if sys.stdin.isatty():
            raise InputError("no starting dictionary: give a preset such as --unsupervised, or -d FILE, or pipe one in")
        flags.init_dictionary = "-"
    ignored = [f"--{name}" for name in _MULTI_STEP_FLAGS if getattr(flags, name)]
    if ignored and (flags.orthogonal or flags.unconstrained):
        _warn(f"--{'orthogonal' if flags.orthogonal else 'unconstrained'} ignores {', '.join(ignored)}")
    return flags


def _warn(message: str) -> None:
    warnings.warn(message, XlfastWarning, stacklevel=3)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("xlfast vecmap map_embeddings", description="Bring two tables into one space.")
    for name in ("src_input", "trg_input", "src_output", "trg_output"):
        parser.add_argument(name)
    add = parser.add_argument
    add("--encoding", default="utf-8", help="of every file read or written")
    add("--precision", choices=["fp16", "fp32", "fp64"], default="fp32", help="of the dense algebra; fp16 runs as fp32")
    add("--cuda", action="store_true", help="search on the GPU")
    add("--batch_size", type=int, default=10_000, help="accepted, and not needed")
    add("--seed", type=int, default=0, help="of the dropout")

    add = parser.add_argument_group("presets, which change defaults").add_mutually_exclusive_group().add_argument
    for name, (takes_dictionary, description, _) in _PRESETS.items():
        kind: dict[str, Any] = {"metavar": "DICTIONARY"} if takes_dictionary else {"action": "store_true"}
        add(f"--{name}", help=description, **kind)

    group = parser.add_argument_group("the starting dictionary")
    add = group.add_mutually_exclusive_group().add_argument
    add("-d", "--init_dictionary", metavar="DICTIONARY", help="a file; standard input by default")
    add("--init_identical", action="store_true", help="shared spellings")
    add("--init_numerals", action="store_true", help="shared numerals")
    add("--init_unsupervised", action="store_true", help="matching distributions of similarities")
    group.add_argument("--unsupervised_vocab", type=int, default=0, help="words in that start; 0 is all")

    group = parser.add_argument_group("the final map")
    add = group.add_argument
    add("--normalize", choices=STEPS, nargs="*", default=[], help="steps, from left to right")
    add("--whiten", action="store_true")
    for side in ("src", "trg"):
        add(f"--{side}_reweight", type=float, default=0, nargs="?", const=1, help="exponent on the singular values")
        add(f"--{side}_dewhiten", choices=["src", "trg"], help="restore this language's variances")
    add("--dim_reduction", type=int, default=0, help="columns to keep; 0 is all")
    add = group.add_mutually_exclusive_group().add_argument
    add("-c", "--orthogonal", action="store_true", help="rotate the source only")
    add("-u", "--unconstrained", action="store_true", help="map the source only, by least squares")

    add = parser.add_argument_group("self-learning").add_argument
    add("--self_learning", action="store_true")
    add("--vocabulary_cutoff", type=int, default=0, help="words that take part; 0 is all")
    add("--direction", choices=["forward", "backward", "union"], default="union")
    add("--csls", type=int, nargs="?", default=0, const=10, dest="csls_neighborhood", metavar="K", help="neighbours")
    add("--threshold", type=float, default=1e-6, help="the least gain that counts as progress")
    add("--stochastic_initial", type=float, default=0.1, help="the first keep probability")
    add("--stochastic_multiplier", type=float, default=2.0, help="raises it when progress stops")
    add("--stochastic_interval", type=int, default=50, help="iterations to wait for progress")
    add("--validation", metavar="DICTIONARY", help="scored after each iteration, for -v and --log")
    add("--log", metavar="FILE", help="gets one tab-separated row an iteration")
    add("-v", "--verbose", action="store_true", help="print each iteration")
    return parser
