"""A pytest plugin that skips a test, or a whole file, if it stops for want of an optional library."""

from importlib.util import find_spec

import pytest

OPTIONAL = {
    *("ctranslate2", "faiss", "fasttext", "fontpkg", "gensim", "huggingface_hub", "jinja2", "loky", "matplotlib"),
    *("msgspec", "onmt", "psutil", "ray", "sacrebleu", "sacremoses", "safetensors", "scipy", "sentencepiece"),
    *("sklearn", "torch"),
}


def needs(*libraries):
    """For a test that runs a command, where the import error turns into an exit status."""
    absent = [library for library in libraries if not find_spec(library)]
    return pytest.mark.skipif(bool(absent), reason=f"needs {', '.join(absent)}")


def _absent_library(error):
    while error:
        if isinstance(error, ModuleNotFoundError) and error.name in OPTIONAL and not find_spec(error.name):
            return error.name
        error = error.__cause__ or error.__context__
    return None


def _skip_if_absent(report, node, call):
    if report.failed and call and call.excinfo and (library := _absent_library(call.excinfo.value)):
        report.outcome, report.longrepr = "skipped", (str(node.path), 1, f"needs {library}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    return _skip_if_absent(report, collector, getattr(report, "call", None))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _skip_if_absent((yield), item, call)
