import json
import re
import subprocess
import sys

import numpy as np
import pytest

import xlfast
from extras import OPTIONAL
from toy_languages import text_file

EXTRA_OF = {
    "embed mono.fr --out new.vec": "text",
    "experiment study.toml --out new": "study",
    "map a.vec a.vec --method muse --out new": "muse",
    "map hf:some/model a.vec --out new": "hub",
    "muse unsupervised --src_emb a.vec --tgt_emb a.vec --src_lang fr --tgt_lang ru": "muse",
    "nmt train --train mono.fr mono.ru --dev mono.fr mono.ru --out new": "nmt",
    "pipeline mono.fr mono.ru --out new": "text",
    "plot result": "plot",
    "prepare mono.fr --out new.tok": "text",
    "restore mono.fr --out new.txt": "text",
    "score mono.fr --reference mono.fr": "score",
    "search a.npy a.npy --out new --ray": "ray",
    "smt train mono.fr mono.ru --out new": "smt",
    "bpe learn mono.fr --method unigram --pieces 50 --out new.model": "text",
}
WITHOUT_LIBRARIES = """
import contextlib, io, json, sys
libraries, commands = json.loads(sys.argv[1])
sys.modules.update(dict.fromkeys(libraries))
from xlfast.cli.main import program, run
outcomes = {}
for command in commands:
    with contextlib.redirect_stderr(io.StringIO()) as message:
        outcomes[command] = run(program, "xlfast", command.split()), message.getvalue()
print(json.dumps(outcomes))
"""


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extras")
    vectors = np.random.default_rng(0).standard_normal((50, 8))
    np.save(folder / "a.npy", vectors)
    xlfast.save(xlfast.Embeddings([f"w{row}" for row in range(50)], vectors), folder / "a.vec")
    for seed, lang in enumerate(("fr", "ru")):
        text_file(folder / f"mono.{lang}", seed, 100)
    job = json.dumps([sorted(OPTIONAL), list(EXTRA_OF)])
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_LIBRARIES, job], cwd=folder)
    return json.loads(output.splitlines()[-1])


@pytest.mark.parametrize("command", EXTRA_OF)
def test_a_command_says_in_one_line_which_extra_it_lacks(command, outcomes):
    status, message = outcomes[command]
    assert status == (1 if command.startswith("muse") else 2)  # The drop-ins fail as their peers do.
    assert re.fullmatch(rf'error: .*pip install "\.\[{EXTRA_OF[command]}\]"\n', message)
