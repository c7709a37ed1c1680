"""Neural translation by OpenNMT-py, started from aligned vectors."""

from xlfast.nmt.exporting import export
from xlfast.nmt.settings import Settings, preset
from xlfast.nmt.training import train
from xlfast.nmt.translation import Translator, translate

__all__ = ["Settings", "Translator", "export", "preset", "train", "translate"]
