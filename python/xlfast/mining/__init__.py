"""Bitext mining by margin scores, as in LASER."""

from xlfast.mining.files import MiningReport, mine_files
from xlfast.mining.pairs import Pairs, mine

__all__ = ["MiningReport", "Pairs", "mine", "mine_files"]
