import gzip
import json
import shutil
from dataclasses import asdict, replace
from importlib.util import find_spec

import pytest

from corpora import written
from folders import contents
from toy_languages import sentences, text_file
from xlfast import smt
from xlfast.cli.main import program, run
from xlfast.errors import FormatError, InputError
from xlfast.smt import moses, unsupervised
from xlfast.smt.back_translation import lines_of_round
from xlfast.smt.fast_align import ALIGNERS
from xlfast.smt.phrase_table import PhraseTable

pytestmark = [
    pytest.mark.skipif(not any(map(find_spec, ALIGNERS)), reason="needs a word aligner"),
    pytest.mark.filterwarnings("ignore:.*too small or too repetitive"),
]

TINY = smt.preset(dim=32, epochs=10, sample=0, phrases=150, held_out=100, candidates=10, rounds=2, sentences=600)
STAGES = ["prepare", "embed", "map", "words", "language-models", "induce", "tune"]
ROUNDS = ["back-translate-1", "round-1", "back-translate-2", "round-2"]


def pair(folder, name, seeds, count):
    return [text_file(folder / f"{name}.{lang}", seed, count) for lang, seed in zip(("fr", "ru"), seeds, strict=True)]


def xlfast_smt(*arguments):
    return run(program, "xlfast", ["smt", *map(str, arguments)])


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    return pair(tmp_path_factory.mktemp("texts"), "mono", (1, 2), 5000)


@pytest.fixture(scope="module")
def trained(texts, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "model"
    options = [f"--set={name}={value}" for name, value in asdict(TINY).items()]
    assert xlfast_smt("train", *texts, "--out", out, "--threads", 1, *options) == 0
    return out


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "copy")


@pytest.fixture
def again(texts, copy):
    return lambda settings=TINY, **options: list(smt.train(texts, out=copy, settings=settings, **options))


@pytest.fixture
def test_set(tmp_path):
    return pair(tmp_path, "test", (4, 4), 100)


def test_every_stage_is_scored_and_costed(trained, test_set, capsys):
    assert xlfast_smt("score", trained, *test_set, "--json") == 0
    results = json.loads(capsys.readouterr().out)
    assert list(results) == STAGES + ROUNDS
    assert all(result["cost"]["peak_bytes"] > 1e7 for result in results.values())
    assert results["back-translate-1"]["cost"]["cpu_seconds"] > 0
    for direction in ("fr-ru", "ru-fr"):
        bleu = {stage: result["scores"][direction]["bleu"] for stage, result in results.items() if result["scores"]}
        assert 35 < bleu.pop("words") < 65
        assert list(bleu) == ["induce", "tune", "round-1", "round-2"]
        assert min(bleu.values()) > 85
    assert xlfast_smt("score", trained, *test_set, "--stage", "words") == 0
    header, row = map(str.split, capsys.readouterr().out.splitlines())
    assert header[:3] == ["stage", "fr-ru", "ru-fr"]
    assert row[:2] == ["words", f"{results['words']['scores']['fr-ru']['bleu']:.2f}"]


def test_a_moved_model_translates_raw_lines_without_its_working_files(copy, tmp_path):
    shutil.rmtree(copy / "stages")
    lines = [*sentences("ru", 5, 20), "", "Zürich-Nord, 1997!", " ".join(sentences("ru", 6, 100))]
    source = written(tmp_path / "in", "\ufeff" + "\r\n".join(lines))
    assert xlfast_smt("translate", copy, source, "--from", "RU", "--out", tmp_path / "out") == 0
    found = (tmp_path / "out").read_text().split("\n")
    assert sum(map(str.__eq__, found, sentences("fr", 5, 20))) >= 10
    assert found[20:22] == ["", "Zürich-Nord, 1997 !"]
    assert 850 < len(found[22].split()) < 950
    translator = smt.Translator(copy, "ru")
    assert found[:-1] == translator.translate(lines)
    assert translator.translate([lines[0].upper()]) == [found[0].upper()]


def test_addresses_are_copied_by_every_system(trained):
    for stage in ("words", "round-2"):
        (found,) = smt.Translator(trained, stage=stage).translate([f"{sentences('fr', 5, 1)[0]} https://a.eu/b?c=1"])
        assert "https://a.eu/b?c=1" in found


def test_a_second_run_is_kept_out_of_the_folder(again):
    def intrude(*_):
        with pytest.raises(InputError, match="another run is training"):
            again()

    assert again(until="prepare", on_stage=intrude) == []


def test_parallel_files_in_the_wrong_order_are_refused(again, copy, test_set):
    with pytest.raises(InputError, match="wrong way round"):
        again(parallel=test_set[::-1])
    with pytest.raises(InputError, match="wrong way round"):
        smt.score_stages(copy, test_set[::-1])


def test_only_changed_stages_run_again(again, copy):
    assert again() == []
    assert again(replace(TINY, rounds=1)) == []
    (copy / "round-2" / "fr-ru.table").unlink()
    assert again() == ["round-2"]
    changed = replace(TINY, alternations=0)
    assert again(changed, only="tune", overwrite=True) == ["tune"]
    assert again(changed, until="round-1", overwrite=True) == ROUNDS[:2]


def test_finished_systems_are_replaced_only_on_request(again, texts, copy, tmp_path):
    before = contents(copy)
    with pytest.raises(InputError, match=r"at stage embed, .* systems words, induce, .*round-2; .* --overwrite"):
        again(replace(TINY, dim=16))
    with pytest.raises(InputError, match="at stage prepare"):
        smt.train([texts[0], text_file(tmp_path / "other.ru", 9, 50)], out=copy, settings=TINY)
    assert contents(copy) == before


def test_an_interrupted_stage_withdraws_its_systems_and_resumes(again, copy, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(unsupervised, "induce_tables", interrupt)
        again(replace(TINY, candidates=5), overwrite=True)
    with pytest.raises(InputError, match=r"no system from a stage 'tune'; it has words, round-1, round-2$"):
        smt.Translator(copy, stage="tune")
    assert again(overwrite=True) == ["induce"]
    assert list(json.loads((copy / "model.json").read_text())["systems"])[-1] == "round-2"
    smt.Translator(copy, stage="tune")


@pytest.mark.parametrize("with_texts", [False, True])
def test_parallel_files_give_a_supervised_system_beside_the_others(texts, copy, test_set, tmp_path, with_texts):
    parallel = pair(tmp_path, "train", (3, 3), 1500)
    ran = smt.train(texts if with_texts else (), parallel=parallel, out=copy, settings=TINY)
    assert list(ran) == ["align", "supervised"]
    results = smt.score_stages(copy, test_set, stages=["supervised", "round-2"])
    assert all(scores.bleu > 97 for scores in results["supervised"].scores.values())


def test_exported_files_read_back(trained, tmp_path):
    assert xlfast_smt("export", trained, "--from", "ru", "--out", tmp_path) == 0
    stored = PhraseTable(trained / "round-2" / "ru-fr.table")
    table = moses.read_table(tmp_path / "phrase-table.gz", tmp_path / "t", reordering=tmp_path / "reordering-table.gz")
    assert len(table) == len(stored)
    assert sorted(table.lookup("же .")) == sorted(stored.lookup("же .")) != []
    assert gzip.decompress((tmp_path / "lm.arpa.gz").read_bytes()).lstrip().startswith(b"\\data\\")
    assert len(moses.read_weights(tmp_path / "weights.ini").reordering) == 6


def test_texts_are_deduplicated_and_tuning_lines_are_not_trained_on(tmp_path):
    lines = sentences("fr", 0, 50)
    texts = [written(tmp_path / name, "\n".join([*lines, *lines, "x", "y " * 81])) for name in ("a.fr", "a.ru")]
    smt.train(texts, out=tmp_path / "out", until="prepare")
    train, held_out = (
        (tmp_path / "out/stages" / name).read_text().splitlines() for name in ("train.fr", "held-out.fr")
    )
    assert len(held_out) == 5
    assert sorted(map(str.lower, train + held_out)) == sorted(line.lower().replace(".", " .") for line in lines)


def test_rounds_take_new_lines_until_the_text_runs_out(tmp_path):
    text = written(tmp_path / "text", "a\nb\nc\nd\ne\n")
    assert ["".join(lines_of_round(text, number, 2)) for number in range(3)] == ["ab", "cd", "ea"]
    assert sorted(lines_of_round(text, 1, 9)) == list("abcde")


def test_unrelated_texts_stop_at_the_mapping(texts, tmp_path, capsys):
    words = " ".join(sentences("ru", 7, 2000)).lower().replace(".", "").split()
    unordered = written(tmp_path / "mono.ru", "\n".join(" ".join(words[n::2000]) for n in range(2000)))
    assert xlfast_smt("train", texts[0], unordered, "--out", tmp_path / "out", "--set=dim=32", "--set=epochs=1") == 3
    assert "could not be aligned" in capsys.readouterr().err
    with pytest.raises(InputError, match="no system yet"):
        smt.Translator(tmp_path / "out")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--until", "decode"], "no stage 'decode'"),
        (["--only", "tune"], "run stage prepare first"),
        (["--langs", "fr", "fr"], "are both fr"),
        (["--set", "round=1"], "no setting 'round'"),
        (["--set", "sentences=0"], "sentences must be above 0"),
        (["--set", "rate=2"], "rate must be between"),
        (["--preset", "huge"], "unknown preset"),
        (["third.txt"], "give two monolingual files"),
        (["--parallel", "absent.fr", "absent.ru"], "absent.fr: No such file"),
    ],
)
def test_bad_choices_are_refused_before_anything_is_written(texts, tmp_path, capsys, options, message):
    assert xlfast_smt("train", *texts, "--out", tmp_path / "out", *options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_model_is_kept_from_other_languages_versions_and_outputs(texts, copy):
    with pytest.raises(InputError, match="holds a fr-ru model, not ru-fr"):
        smt.train(texts[::-1], out=copy)
    with pytest.raises(InputError, match="translates from fr or ru, not from 'de'"):
        smt.Translator(copy, "de")
    with pytest.raises(InputError, match="would replace the input"):
        smt.translate(copy, texts[0], copy / "text" / "ru.lm")
    manifest = copy / "model.json"
    manifest.write_text(manifest.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(FormatError, match="version 2"):
        smt.Translator(copy)
