"""How a finished `xlfast pipeline` prepared its texts, so that more text can be prepared alike."""

from dataclasses import dataclass
from pathlib import Path

from xlfast.errors import FormatError, InputError
from xlfast.io import StrPath
from xlfast.workflow.pipeline import RECORD_FILE
from xlfast.workflow.stages import read_record


@dataclass(frozen=True)
class TextRecord:
    """Lists hold the source's entry, then the target's."""

    languages: list[str]
    case: str
    truecase_models: list[Path]
    codes: Path | None


def read_text_record(folder: StrPath) -> TextRecord | None:
    """Return the record of a pipeline's folder, or None for any other folder."""
    path = Path(folder, RECORD_FILE)
    if not path.exists():
        return None
    result = read_record(path).get("result")
    if result is None:
        raise InputError(f"{folder}: this pipeline has not finished; run it again")
    try:
        models = [Path(folder, name) for name in result["truecase_models"]]
        codes = Path(folder, result["codes"]) if result["codes"] else None
        return TextRecord(list(result["languages"]), result["case"], models, codes)
    except (KeyError, TypeError):
        raise FormatError(f"{path}: the record is damaged; run the pipeline again") from None
