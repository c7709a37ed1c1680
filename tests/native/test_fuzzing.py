"""The native parsers, on damaged input, under AddressSanitizer and UBSan. XLFAST_FUZZ_ROUNDS makes it longer."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
CSRC = HERE.parents[1] / "csrc"
ROUNDS = int(os.environ.get("XLFAST_FUZZ_ROUNDS", 20))
PARSERS = [
    "base/parallel",
    *(f"decoder/{name}" for name in ("arpa", "kneser_ney", "model_builder", "moses", "ngram_counts", "phrase_table")),
    "subwords/apply",
    "subwords/learn",
    "vectors/ngrams",
    "vectors/seen_words",
]


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@pytest.mark.parametrize(
    ("program", "sources", "level", "cases_a_round"),
    [
        ("fuzz_text_rows", ["vectors/text_rows", "vectors/decimal_avx2"], "-O1", 500),
        ("fuzz_parsers", PARSERS, "-O0", 10),
    ],
)
def test_damaged_input(tmp_path, program, sources, level, cases_a_round):
    # As one unit, the standard headers are compiled once.
    included = [f"-include{CSRC / source}.cpp" for source in sources]
    checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS"]
    command = ["g++", "-std=c++20", level, *checks, f"-I{CSRC}", *included, HERE / f"{program}.cpp"]
    subprocess.run([*command, "-o", tmp_path / "fuzz"], check=True)
    subprocess.run([tmp_path / "fuzz", str(ROUNDS * cases_a_round)], env={"ASAN_OPTIONS": "detect_leaks=0"}, check=True)
