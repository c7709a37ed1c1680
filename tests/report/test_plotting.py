import io
from xml.etree import ElementTree

import numpy as np
import pytest

import xlfast
from xlfast.cli.main import program, run
from xlfast.mapping.transform import Transform
from xlfast.normalisation import Normaliser
from xlfast.report import plotting
from xlfast.report.canvas import drawing, font_manager, matplotlib
from xlfast.report.figures import pairs_figure, training_figure

ODD_WORDS = ["слово", "किताब", r"$\bad{$", "<b>", "ab\udcc3"]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("plot"), np.random.default_rng(0)
    x = rng.standard_normal((80, 9))
    words = [*ODD_WORDS, *(f"s{row}" for row in range(5, 80))]
    xlfast.save(xlfast.Embeddings(words, x), folder / "s")
    z = x[:, :8] @ np.linalg.qr(rng.standard_normal((8, 8)))[0]
    xlfast.save(xlfast.Embeddings([f"t{row}" for row in range(80)], z), folder / "t")
    (folder / "d").write_text("".join(f"s{row} t{row}\n" for row in range(5, 80)))
    arguments = [
        "map",
        folder / "s",
        folder / "t",
        "--dictionary",
        folder / "d",
        "--method",
        "vecmap",
        "--out",
        folder / "out",
    ]
    run(program, "xlfast", list(map(str, arguments)))
    return folder / "out"


def test_the_command_writes_three_pictures(result, capsys):
    assert run(program, "xlfast", ["plot", str(result), *ODD_WORDS]) == 0
    for name in ("pairs", "training", "hubness"):
        assert (result / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert "font" not in capsys.readouterr().err
    assert run(program, "xlfast", ["plot", str(result), "absent"]) == 2


@pytest.mark.parametrize("frequent", [20_000, 30])
def test_chosen_and_induced_pairs(result, tmp_path, monkeypatch, frequent):
    drawn = []

    def spy(pairs, *points):
        drawn.append(pairs)
        return pairs_figure(pairs, *points)

    monkeypatch.setattr(plotting, "pairs_figure", spy)
    monkeypatch.setattr(plotting, "_FREQUENT_WORDS", frequent)
    plotting.plot(result, tmp_path, count=2, format="svg")
    plotting.plot(result, tmp_path, pairs=[("s70", "t60")], format="pdf")
    assert drawn == [[("слово", "t0"), (f"s{min(frequent, 80) - 1}", f"t{min(frequent, 80) - 1}")], [("s70", "t60")]]


def test_the_projection_is_shared():
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((12, 6))
    turns = [Transform(6, Normaliser(), np.linalg.qr(rng.standard_normal((6, 6)))[0]) for _ in range(2)]
    before, after = plotting.shared_projection([rows, rows], turns)
    np.testing.assert_allclose(after[0], after[1], atol=1e-9)
    np.testing.assert_allclose(before[1], after[1], atol=1e-9)
    assert np.abs(before[0] - after[0]).max() > 0.1


def test_our_fonts_hold_cyrillic_and_devanagari():
    with drawing(ODD_WORDS):
        fonts = [font_manager.get_font(font_manager.findfont(name)) for name in matplotlib.rcParams["font.family"]]
    assert all(any(font.get_char_index(ord(letter)) for font in fonts) for letter in "словокिताब")
    with pytest.warns(xlfast.XlfastWarning, match="no installed font"), drawing(["\U00013000\U00018b00"]):
        pass


def test_each_stage_has_its_own_curve():
    history = [{"stage": stage, "objective": value} for stage, value in [("a", 0.1), ("a", 0.2), ("b", 0.5)]]
    lines = training_figure(history, "auto").axes[0].lines
    assert [line.get_xydata().tolist() for line in lines] == [[[1, 0.1], [2, 0.2]], [[3, 0.5]]]


def test_markup_and_dollars_are_drawn_as_they_are_spelled():
    pairs = [("<script>", "$x$"), ("-->", "=1+1")]
    points = np.arange(8.0).reshape(2, 2, 2)
    with drawing(word for pair in pairs for word in pair):
        pairs_figure(pairs, points, points).savefig(svg := io.BytesIO(), format="svg")
    elements = list(ElementTree.fromstring(svg.getvalue()).iter())
    assert not any("script" in element.tag for element in elements)
    glyphs = {element.get("id", "").rpartition("-")[2] for element in elements if element.tag.endswith("path")}
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    assert all({f"{ord(sign):x}", f"{font.get_char_index(ord(sign)):x}"} & glyphs for sign in "$<>=")
