import gzip

import numpy as np
import pytest

import reference
import xlfast
from sharding import MEMORY, assert_same, cut_into
from xlfast.cli.main import program, run

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(90, 16)).astype("f")
Y = (X + RANDOM.normal(scale=0.7, size=X.shape)).astype("f")
SOURCE, TARGET = [f"phrase é {row}" for row in range(90)], [f"sentence\u2028{row} " for row in range(90)]
MARGINS = {"absolute": lambda a, b: a, "distance": np.subtract, "ratio": np.divide}


def margins(x, y, k=4, margin="ratio"):
    cosines = reference.dot(reference.unit(x), reference.unit(y))
    means = reference.top_means(cosines, k)[:, None] + reference.top_means(cosines.T, k)
    return cosines, MARGINS[margin](cosines, means / 2)


def expected_pairs(x, y, k=4, margin="ratio", retrieval="max", threshold=None):
    cosines, scores = margins(x, y, k, margin)
    forward = [(i, max(np.argsort(-cosines[i])[:k], key=scores[i].__getitem__)) for i in range(len(x))]
    backward = [(max(np.argsort(-cosines[:, j])[:k], key=scores[:, j].__getitem__), j) for j in range(len(y))]
    pairs = {"fwd": forward, "bwd": backward, "intersect": [p for p in forward if p in backward], "max": []}[retrieval]
    if retrieval == "max":
        threshold = threshold or 0
        for i, j in sorted(forward + backward, key=lambda pair: -scores[pair]):
            if all(i != source and j != target for source, target in pairs):
                pairs.append((i, j))
    return [(scores[pair], *pair) for pair in pairs if threshold is None or scores[pair] > threshold]


@pytest.mark.parametrize("retrieval", ["fwd", "bwd", "max", "intersect"])
@pytest.mark.parametrize(
    ("margin", "threshold"), [("ratio", None), ("ratio", 1.1), ("distance", None), ("absolute", 0.7)]
)
def test_pairs_match_float64(monkeypatch, retrieval, margin, threshold):
    options = {"margin": margin, "retrieval": retrieval, "threshold": threshold}
    found = xlfast.mine(X, Y[:70], **options)
    np.testing.assert_allclose(np.column_stack(found), expected_pairs(X, Y[:70], **options), rtol=0, atol=1e-5)
    cut_into(monkeypatch, 40, 23)
    assert_same(xlfast.mine(X, Y[:70], memory=MEMORY, **options), found)


def test_small_empty_and_zero_sides():
    np.testing.assert_allclose(np.column_stack(xlfast.mine(X[:9], Y[:2])), expected_pairs(X[:9], Y[:2]), atol=1e-5)
    assert len(xlfast.mine(X, Y[:0], retrieval="intersect").scores) == 0
    assert xlfast.mine(X[:2] * 0, Y[:2], retrieval="fwd").scores.tolist() == [0, 0]


@pytest.mark.parametrize("option", [{"k": 0}, {"margin": "x"}, {"retrieval": "x"}, {"threshold": np.nan}])
def test_bad_options_are_named(option):
    with pytest.raises(xlfast.InputError, match=next(iter(option))):
        xlfast.mine(X, Y, **option)


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """Writes the inputs, runs the command, and returns its lines split at tabs; or None if it fails."""
    monkeypatch.chdir(tmp_path)

    def command(*flags, source=SOURCE, target=TARGET, x=X, y=Y, save=np.ndarray.tofile, text=str.encode):
        for name, lines, vectors in (("s", source, x), ("t", target, y)):
            (tmp_path / name).write_bytes(text("".join(f"{line}\n" for line in lines)))
            with (tmp_path / f"{name}.emb").open("wb") as file:
                save(vectors, file)
        files = ["s", "t", "--src-embeddings", "s.emb", "--trg-embeddings", "t.emb", "--output", "out"]
        if run(program, "xlfast", ["mine", *files, "--src-lang", "fr", "--trg-lang", "en", "--dim", "16", *flags]):
            return None
        return [line.split("\t") for line in (tmp_path / "out").read_bytes().decode().split("\n")[:-1]]

    return command


def test_the_output_is_lasers(mine):
    expected = [[repr(float(score)), SOURCE[i], TARGET[j]] for score, i, j in zip(*xlfast.mine(X, Y, 3), strict=True)]
    assert len(expected) > 60 and mine("--mode", "mine", "-k", "3", "--verbose") == expected


def test_files_as_people_save_them(mine):
    clean = mine()
    assert mine(text=lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")) == clean
    assert mine(text=lambda text: gzip.compress(text[:-1].encode())) == clean
    assert mine(source=[*SOURCE, "", " "]) == clean
    assert mine(save=lambda vectors, file: np.save(file, vectors.astype("d"))) == clean
    x, y = X.astype("e"), Y.astype("e")
    assert mine("--fp16", x=x, y=y) == mine(x=x.astype("f"), y=y.astype("f"))


def test_a_carriage_return_ends_a_line_if_it_did_for_the_encoder(mine, capsys):
    clean = mine()
    assert mine(text=lambda text: text.replace("\n", "\r").encode()) == clean
    assert mine("--unify", text=lambda text: text.replace("\n", "\r", 7).encode()) == clean
    assert mine(source=[text.replace(" ", "\r") for text in SOURCE]) == clean
    assert mine(source=[*SOURCE[:5], "one\ror two", *SOURCE[7:], ""]) is None
    assert "s, line 6: the vectors fit whether or not" in capsys.readouterr().err


def test_score_and_search_go_by_line(mine, capsys):
    repeated = ["same"] * 90
    scored = mine("--mode", "score", source=repeated)
    np.testing.assert_allclose([float(row[0]) for row in scored], margins(X, Y)[1].diagonal(), atol=1e-5)
    assert [row[1:] for row in scored] == [["same", text] for text in TARGET]

    best = [j for _, _, j in expected_pairs(X, Y, retrieval="fwd")]
    assert mine("--mode", "search", source=repeated) == [[TARGET[j]] for j in best]
    errors = np.count_nonzero(best != np.arange(90))
    assert errors and capsys.readouterr().out == f" - errors: {errors}={100 * errors / 90:.2f}%\n"


def test_unify_keeps_the_first_place_and_the_last_vector(mine, monkeypatch):
    cut_into(monkeypatch, 40, 23)
    copies = {"source": SOURCE[:9] + SOURCE[::-1], "x": np.vstack([-X[:9], X[::-1]])}
    order = [*range(9), *range(89, 8, -1)]
    forward = mine("--retrieval", "fwd")
    assert mine("--unify", "--retrieval", "fwd", "--memory", MEMORY, **copies) == [forward[row] for row in order]
    assert len(mine("--unify", "--mode", "search", **copies)) == 99


def test_a_tab_cannot_shift_the_columns(mine, capsys):
    assert mine(source=[text.replace(" ", "\t") for text in SOURCE]) == mine()
    assert "hold a tab" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "inputs", "message"),
    [
        ([], {"source": SOURCE[1:]}, "s has 89 lines, but s.emb has 90 float32 vectors of width 16"),
        ([], {"x": X.astype("e")}, "--dim and --fp16"),
        ([], {"x": X.ravel()[:-1]}, "s.emb: its 5,756 bytes are no whole number"),
        (["--mode", "score"], {"source": SOURCE[1:], "x": X[1:]}, "s has 89 lines, t 90"),
        (["--output", "t.emb"], {}, "would replace the input"),
    ],
)
def test_a_refusal_leaves_the_earlier_output(mine, capsys, tmp_path, flags, inputs, message):
    (tmp_path / "out").write_text("earlier")
    assert mine(*flags, **inputs) is None
    assert message in capsys.readouterr().err and (tmp_path / "out").read_text() == "earlier"
