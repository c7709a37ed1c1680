"""What VecMap's three evaluators share."""

import argparse

RULER = "-" * 80


def evaluator_parser(script: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"xlfast vecmap {script}", description=description)
    parser.add_argument("--encoding", default="utf-8", help="of every file read")
    parser.add_argument(
        "--precision", choices=["fp16", "fp32", "fp64"], default="fp32", help="accepted; search is exact in float32"
    )
    return parser


def percentages(**shares: float) -> str:
    return "  ".join(f"{name}:{share:7.2%}" for name, share in shares.items())
