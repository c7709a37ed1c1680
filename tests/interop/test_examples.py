import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("name", "least_percent"), [("faiss_search", 100), ("torch_hard_negatives", 95), ("sklearn_pipeline", 97)]
)
def test_example(capsys, name, least_percent):
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    assert int(re.findall(r"(\d+)%", capsys.readouterr().out)[0]) >= least_percent
