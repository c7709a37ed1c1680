import bz2
import gzip
import lzma
import os
import threading
import tracemalloc

import numpy as np
import pytest

from vector_files import assert_same, random_table
from xlfast import FormatError, InputError, XlfastWarning, using
from xlfast.io import Embeddings, load, save, stream
from xlfast.io.inputs import MAX_LINE

CLEAN = b"2 2\ncat 1 0\ndog 0 1\n"
CLEAN_TABLE = Embeddings(["cat", "dog"], np.eye(2))


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        b"\xef\xbb\xbf2 2\r\ncat 1 0\r\ndog 0 1\r\n",
        b"2 2\ncat 1 0 \ndog 0 1",
        b"cat 1 0\ndog 0 1\n",
        b"\xef\xbb\xbfcat 1 0\ndog 0 1\n",
        b"\n2 2 \n\ncat  1   0\n \ndog 0 1\n\n",
        b"2\t2\ncat\t1\t0\ndog\t0 1\n",
        b"2 2\ncat +1. 1e-60\ndog .0 0.1E+01\n",
        gzip.compress(CLEAN),
        lzma.compress(CLEAN),
        bz2.compress(CLEAN),
    ],
)
def test_ordinary_files_equal_the_clean_one(file_of, data):
    assert_same(load(file_of(data)), CLEAN_TABLE)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"3 2\n\xc2\xa0 1 0\na\xc2\xa0b 0 1\na 1 1\n", ["\xa0", "a\xa0b", "a"]),
        (b"2 2\nnew york 1 0\ndog 0 1\n", ["new york", "dog"]),
        (b"new york 1 0\n. . . 0 1\n", ["new york", ". . ."]),
        (b"2 2\na\rb 1 0\n\xe2\x80\xa8 0 1\n", ["a\rb", "\u2028"]),
        (b"2 2\npad 0 0\n7 0 1\n", ["pad", "7"]),
        (b"2 2\n  1 0\n 0 1\n", [" ", ""]),
    ],
)
def test_odd_words_are_kept_exactly(file_of, data, words):
    assert load(file_of(data)).words == words


def test_bad_bytes_survive_with_one_warning(file_of, tmp_path):
    data = b"2 2\nab\xc3 1 0\nab\xc4 0 1\n"
    with pytest.warns(XlfastWarning, match=r"line 2: .*not valid utf-8.*\(2 ") as caught:
        save(load(file_of(data)), tmp_path / "out")
    assert len(caught) == 1
    assert (tmp_path / "out").read_bytes() == data


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"3 2\ncat 1 0\ndog 0 1\n", "declares 3 rows, but 2"),
        (b"1 2\ncat 1 0\ndog 0 1\n", "declares 1 rows, but 2"),
        (b"999999999999999 2\ncat 1 0\ndog 0 1\n", "declares 999999999999999 rows, but 2"),
        (b"3 2\ncat 1 0\ncat 5 5\ndog 0 1\n", "line 3: 'cat' repeats line 2"),
    ],
)
def test_oddities_warn_once(file_of, data, message):
    with pytest.warns(XlfastWarning, match=message) as caught:
        assert_same(load(file_of(data)), CLEAN_TABLE)
    assert len(caught) == 1
    assert_same(load(file_of(data), quiet=True), CLEAN_TABLE)


@pytest.mark.parametrize(("header", "line"), [(b"3 2\n", 2), (b"", 1)])
def test_a_number_in_a_word_warns_where_other_rows_fit(file_of, header, line):
    with pytest.warns(XlfastWarning, match=f"line {line}: .*'route 66'"):
        assert load(file_of(header + b"route 66 1 0\ncat 1 0\ndog 0 1\n")).words == ["route 66", "cat", "dog"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"2 2\ncat 1\ndog 0 1\n", "line 2: word 'cat': expected 2 values, found 1$"),
        (b"2 2\ncat 1 0\ndog 0", "line 3: word 'dog': expected 2 values, found 1; the file may be truncated"),
        (b"2 2\ncat 1 0 5\ndog 0 1 5\n", "the header says 2 values, but the rows have 3"),
        (b"1 2\ncat 1 nan\n", "line 2: .*'nan'"),
        (b"1 2\ncat 1 -1e39\n", "line 2: .*'-1e39'"),
        (b"1 2\ncat 1 0,5\n", "line 2: .*'0,5'"),
        (b"1 2\ncat 1 0.5x\n", "line 2: .*'0.5x'"),
        (b"", "is empty"),
        (b"\xef\xbb\xbf\r\n", "is empty"),
        (b"5 300\n", "holds no vectors"),
        (b"\xba\x16\x00\x00\x01", "line 1: neither a header .* accepted formats are word2vec"),
        (b"1 4000000000\ncat 1\n", "line 1: a width of 4,000,000,000 is outside"),
        (b"1 0\ncat\n", "line 1: a width of 0"),
        (CLEAN.replace(b"\n", b"\r"), "CR alone"),
        (CLEAN.decode().encode("utf-16"), "UTF-16"),
        (gzip.compress(CLEAN)[:-9], "damaged or truncated"),
    ],
)
def test_bad_files_name_the_line_and_cause(file_of, data, message):
    with pytest.raises(FormatError, match=f"input.*{message}"):
        load(file_of(data))


@pytest.mark.parametrize(("before", "line"), [(b"", 1), (b"2 2\n", 2), (b"cat 1 0\n", 2), (CLEAN, 4)])
def test_an_endless_line_is_refused(file_of, before, line):
    with pytest.raises(FormatError, match=f"line {line}: longer than the limit"):
        load(file_of(before + b"x" * (MAX_LINE + 1)))


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-8-sig"])
def test_named_encodings(file_of, tmp_path, encoding):
    data = "1 2\nété 1 0\n".encode(encoding)
    table = load(file_of(data), encoding=encoding)
    save(table, tmp_path / "out", encoding=encoding)
    assert table.words == ["été"]
    assert (tmp_path / "out").read_bytes() == data


def test_bad_options(file_of):
    with pytest.raises(InputError, match="unknown encoding"):
        load(file_of(CLEAN), encoding="hex")
    with pytest.raises(InputError, match="limit must be"):
        load(file_of(CLEAN), limit=0)


def test_limit_counts_distinct_words_and_ignores_the_rest(file_of):
    path = file_of(b"9 2\ncat 1 0\ndog 0 1\ncat 5 5\nemu 1 1\nbroken")
    assert_same(load(path, limit=2), CLEAN_TABLE)
    with pytest.warns(XlfastWarning, match="repeats"):
        assert load(path, limit=3).words == ["cat", "dog", "emu"]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(("rows", "width"), [(9000, 300), (5, 60_000)])
def test_many_blocks(tmp_path, threads, rows, width):
    table, path = random_table(rows, width), tmp_path / "table"
    with using(threads=threads):
        save(table, path, numbers="exact")
        assert_same(load(path), table)
        assert_same(load(path, limit=rows - 2), table.head(rows - 2))
        blocks = list(stream(path))
        assert_same(Embeddings(sum((b.words for b in blocks), []), np.vstack([b.vectors for b in blocks])), table)  # noqa: RUF017
        with path.open("ab") as file:
            file.write(b"\nbad 1\n")
        with pytest.raises(FormatError, match=f"line {rows + 3}: word 'bad'"):
            load(path)


@pytest.mark.parametrize("name", ["t.vec", "t.vec.gz", "t.bin", "t.pth", "t.xlf"])
def test_pipes(tmp_path, name):
    table, pipe = random_table(2000, 200), tmp_path / "pipe"
    save(table, tmp_path / name)
    os.mkfifo(pipe)
    feeder = threading.Thread(target=pipe.write_bytes, args=[(tmp_path / name).read_bytes()])
    feeder.start()
    assert_same(load(pipe), table, rtol=6e-6)
    feeder.join()


def test_streaming_holds_a_few_blocks_of_any_file(file_of):
    row = b" 1" * 1000 + b"\n"
    peaks = []
    for rows in (10_000, 40_000):
        path = file_of(b"".join(b"w%d%s" % (number, row) for number in range(rows)))
        tracemalloc.start()
        with using(threads=1):
            assert sum(map(len, stream(path))) == rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
