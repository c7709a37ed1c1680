"""A trained model as one file, which holds all that translating needs and nothing pickled."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from xlfast.corpus.casing import Truecaser
from xlfast.corpus.forms import TextForm
from xlfast.errors import FormatError, InputError
from xlfast.io import StrPath
from xlfast.io.archive import Arrays, read_archive, write_archive
from xlfast.nmt.settings import Settings

MODEL_FILE = "model.npz"
CHECKPOINT_FILE = "checkpoint.npz"
RECORD_FILE = "training.json"
_KIND, _VERSION = "xlfast NMT model", 1
_CODES = "subword codes"


def _check_sizes(settings: Settings, tokens: list[list[str]], weights: Arrays) -> None:
    """The network is built from the header's sizes, so the weights must bear them out."""
    shapes = {f"encoder.transformer.{settings.layers - 1}.feed_forward.w_1.weight": settings.feed_forward}
    for part, listed in zip(("encoder", "decoder"), tokens, strict=True):
        shapes[f"{part}.embeddings.make_embedding.emb_luts.0.weight"] = len(listed)
    if any(weights[name].shape != (rows, settings.width) for name, rows in shapes.items()):
        raise ValueError


@dataclass(frozen=True)
class Model:
    """Lists hold the source's entry, then the target's. `weights` have OpenNMT-py's names."""

    settings: Settings
    forms: list[TextForm]
    codes: bytes | None
    tokens: list[list[str]]
    longest_source: int  # In tokens; the model has seen too few longer sentences to translate them whole.
    weights: Arrays

    def save(self, folder: Path) -> None:
        forms = [{"lang": form.lang, "case": form.case, "usual": form.truecaser.usual} for form in self.forms]
        header = {
            "settings": asdict(self.settings),
            "forms": forms,
            "tokens": self.tokens,
            "longest_source": self.longest_source,
        }
        codes = {} if self.codes is None else {_CODES: np.frombuffer(self.codes, np.uint8)}
        write_archive(folder / MODEL_FILE, _KIND, _VERSION, header, self.weights | codes)

    @classmethod
    def load(cls, folder: StrPath) -> "Model":
        path = Path(folder, MODEL_FILE)
        if not path.exists() and path.with_name(CHECKPOINT_FILE).exists():
            raise InputError(f"{folder}: training has not finished; run the same `xlfast nmt train` again")
        if not path.exists():
            raise InputError(f"{folder}: not a result of `xlfast nmt train`, as it has no {MODEL_FILE}")
        header, arrays = read_archive(path, _KIND, _VERSION)
        codes = arrays.pop(_CODES).tobytes() if _CODES in arrays else None
        try:
            forms = [TextForm(form["lang"], form["case"], Truecaser(form["usual"])) for form in header["forms"]]
            settings = Settings(**header["settings"]).sized(None)
            _check_sizes(settings, header["tokens"], arrays)
            return cls(settings, forms, codes, header["tokens"], int(header["longest_source"]), arrays)
        except (KeyError, TypeError, ValueError):
            raise FormatError(f"{path}: the model's header is damaged") from None
