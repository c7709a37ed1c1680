"""`xlfast experiment`: a grid of lexicon and translation experiments, from a TOML file to a report."""

from xlfast.corpus.extra import require

require("msgspec", "study")

from xlfast.study.results import StudyResult  # noqa: E402
from xlfast.study.running import experiment, study_cells  # noqa: E402

__all__ = ["StudyResult", "experiment", "study_cells"]
