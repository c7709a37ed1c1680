"""Align embedding spaces across languages, on exact nearest-neighbour kernels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Public names load on first use, so that `xlfast --help` does not wait for NumPy.
_EXPORTS = {
    "xlfast.backends": ("using",),
    "xlfast.errors": ("DeviceError", "FormatError", "InputError", "XlfastError", "XlfastWarning"),
    "xlfast.io": ("Embeddings", "load", "read_dictionary", "save"),
    "xlfast.progress": ("show_progress",),
    "xlfast.search": ("Induction", "Neighbours", "csls", "induce", "logsumexp", "similarity_init", "topk", "topk_both"),
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)

if TYPE_CHECKING:
    from xlfast.backends import using as using
    from xlfast.errors import DeviceError as DeviceError
    from xlfast.errors import FormatError as FormatError
    from xlfast.errors import InputError as InputError
    from xlfast.errors import XlfastError as XlfastError
    from xlfast.errors import XlfastWarning as XlfastWarning
    from xlfast.io import Embeddings as Embeddings
    from xlfast.io import load as load
    from xlfast.io import read_dictionary as read_dictionary
    from xlfast.io import save as save
    from xlfast.progress import show_progress as show_progress
    from xlfast.search import Induction as Induction
    from xlfast.search import Neighbours as Neighbours
    from xlfast.search import csls as csls
    from xlfast.search import induce as induce
    from xlfast.search import logsumexp as logsumexp
    from xlfast.search import similarity_init as similarity_init
    from xlfast.search import topk as topk
    from xlfast.search import topk_both as topk_both


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'xlfast' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
