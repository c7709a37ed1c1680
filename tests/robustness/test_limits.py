import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from corpora import written
from samples import READERS
from xlfast import FormatError
from xlfast.corpus.lines import BLOCK_BYTES, read_blocks
from xlfast.corpus.vocabulary import count_words, read_vocabulary, write_vocabulary
from xlfast.io.archive import read_archive, write_archive
from xlfast.io.inputs import MAX_LINE


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_a_gigabyte_or_a_huge_header_is_refused_under_a_memory_cap(samples):
    here = Path(__file__).parent
    paths = os.pathsep.join([str(here.parent), *sys.path])
    command = [sys.executable, here / "capped.py", samples]
    outcomes = json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths}))
    assert len(outcomes) > 100
    assert {
        case: (kind, message)
        for case, (kind, message) in outcomes.items()
        if kind not in ("FormatError", "InputError") or case.split(",")[0] not in message
    } == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("before", [0, 2])
def test_a_line_may_reach_the_limit_but_not_pass_it(tmp_path, encoding, before):
    limit = 4 * BLOCK_BYTES
    text = "a\n" * before + "é" * (limit // 2 - 1) + "a\nb\n"
    path = written(tmp_path / "text", text.encode(encoding))
    assert b"".join(read_blocks(path, "reading", encoding=encoding, longest=limit)) == text.encode()
    with pytest.raises(FormatError, match=f"line {before + 1}: longer than the limit"):
        list(read_blocks(path, "reading", encoding=encoding, longest=limit - 1))


def test_a_vocabulary_with_a_very_long_token_reads_back(tmp_path):
    token = "x" * (MAX_LINE + 1)
    write_vocabulary(count_words(written(tmp_path / "text", f"a a {token}\n".encode())), tmp_path / "vocabulary")
    assert read_vocabulary(tmp_path / "vocabulary") == ["a", token]


@pytest.mark.parametrize("size", ["layers", "width", "feed_forward"])
def test_no_network_is_built_from_sizes_that_the_weights_lack(samples, size):
    path, kind = samples / "model.npz", "xlfast NMT model"
    header, arrays = read_archive(path, kind, 1)
    header["settings"][size] = 4000
    write_archive(path, kind, 1, header, arrays)
    with pytest.raises(FormatError, match="header is damaged"):
        READERS[path.name](path)
