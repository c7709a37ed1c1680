import json
import unicodedata

import numpy as np
import pytest

import xlfast
from corpora import written
from toy_translation import SOURCE, TARGET, WIDTH, parallel_files, vectors
from xlfast import InputError, nmt
from xlfast.cli.main import program, run
from xlfast.nmt.batches import Pairs
from xlfast.nmt.model_file import Model
from xlfast.nmt.tables import END, PADDING, SPECIALS, START
from xlfast.nmt.vocabulary import Sentences

TABLES = [f"{part}.embeddings.make_embedding.emb_luts.0.weight" for part in ("encoder", "decoder")]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def tables(folder):
    model = Model.load(folder)
    return [
        dict(zip(tokens, model.weights[name], strict=True)) for tokens, name in zip(model.tokens, TABLES, strict=True)
    ]


@pytest.mark.parametrize("preset", ["default", "thesis"])
def test_vectors_are_in_the_model_row_by_row_and_frozen_rows_never_change(train, tmp_path, preset):
    shape = {"preset": preset, "width": WIDTH, "weight_decay": 0.1}
    record = train("start", steps=1, rate=1e-30, **shape)
    train("frozen", freeze=True, **shape)
    train("tuned", **shape)
    runs = zip(vectors(), *(tables(tmp_path / name) for name in ("start", "frozen", "tuned")), strict=True)
    for side, (given, start, frozen, tuned) in zip(("source", "target"), runs, strict=True):
        matched = given.words[:-1]
        assert record["vectors"][side]["matched"] == len(matched)
        others = [token for token in start if token not in matched]
        scale = np.mean([np.linalg.norm(start[token]) for token in others])
        for word, row in zip(matched, given.vectors, strict=False):
            np.testing.assert_allclose(unit(start[word]), unit(row), atol=1e-6)
            assert np.linalg.norm(start[word]) == pytest.approx(scale, rel=0.2)
            assert frozen[word].tobytes() == start[word].tobytes() != tuned[word].tobytes()
        assert all(start[token].all() for token in others)
        assert abs(unit(start["</s>"]) @ unit(given.vectors[-1])) < 0.9
        for token in (".", (SOURCE if side == "source" else TARGET)[0]):
            assert frozen[token].tobytes() != start[token].tobytes()


def test_damping_holds_pretrained_rows_back_and_leaves_a_random_start_alone(train, tmp_path):
    def target_table(name, **changes):
        train(name, keep_best=False, **changes)
        return Model.load(tmp_path / name).weights[TABLES[1]]

    start = target_table("start", steps=1, rate=1e-30)
    damped, free = (np.abs(target_table(str(damping), damping=damping) - start).mean() for damping in (0.1, 0))
    assert 0 < damped < free / 5
    np.testing.assert_equal(*(target_table(f"random{damping}", init="random", damping=damping) for damping in (0.1, 0)))


def test_a_random_start_takes_only_the_width_and_the_casing_from_the_vectors(train, tmp_path):
    record = train(init="random", steps=1, rate=1e-30)
    assert (record["settings"]["width"], record["vectors"]["source"]["matched"]) == (WIDTH, 0)
    assert abs(unit(tables(tmp_path / "model")[0][SOURCE[2]]) @ unit(vectors()[0].vectors[0])) < 0.9
    assert record["validations"][0]["lexicon"] < 0.2


@pytest.mark.parametrize("changes", [{}, {"joint": 1.0, "swap": 0.5, "accumulate": 2}, {"freeze": True}])
def test_a_killed_run_resumes_to_the_same_weights(train, tmp_path, changes, monkeypatch):
    monkeypatch.setattr("xlfast.nmt.swapping._FUNCTION_WORDS", 0)

    def kill(validation):
        if validation["step"] == 4:
            raise KeyboardInterrupt

    whole = train("whole", **changes)
    with pytest.raises(KeyboardInterrupt):
        train(on_validation=kill, **changes)
    with pytest.raises(InputError, match="has not finished"):
        nmt.Translator(tmp_path / "model")
    seen = []
    resumed = train(on_validation=seen.append, **changes)
    assert [entry["step"] for entry in seen] == [6]
    assert [entry["perplexity"] for entry in resumed["validations"]] == [e["perplexity"] for e in whole["validations"]]
    np.testing.assert_equal(Model.load(tmp_path / "model").weights, Model.load(tmp_path / "whole").weights)
    assert sorted(path.name for path in (tmp_path / "model").glob("[!.]*")) == ["model.npz", "training.json"]


def test_a_finished_run_is_neither_repeated_nor_replaced_unasked(train, tmp_path):
    first = train()
    assert train(on_start=pytest.fail) == first == json.loads((tmp_path / "model/training.json").read_text())
    with pytest.raises(InputError, match="other data or settings"):
        train(seed=1)
    assert train(seed=1, overwrite=True)["digest"] != first["digest"]


def test_the_joint_objective_keeps_pairs_closer(train, tmp_path):
    def closeness(weight):
        record = train(str(weight), joint=weight, steps=40, validate_every=20, rate=0.02, keep_best=False)
        assert record["validations"][0]["lexicon"] > 0.9
        source, target = tables(tmp_path / str(weight))
        return np.mean([unit(source[a]) @ unit(target[b]) for a, b in zip(SOURCE[2:], TARGET[2:], strict=True)])

    assert 1 - closeness(100.0) < (1 - closeness(0.0)) / 5


def test_lexicon_accuracy_is_logged_on_a_given_dictionary(train):
    right, wrong = list(zip(SOURCE[2:12], TARGET[2:12], strict=True)), [(word, TARGET[2]) for word in SOURCE[12:22]]
    record = train(dictionary=right + wrong, steps=2)
    assert [entry["lexicon"] for entry in record["validations"]] == [0.5, 0.5]


def test_text_is_prepared_from_a_pipelines_record_in_either_direction(train, corpus, tmp_path):
    (fr, en), aligned = corpus[0], tmp_path / "aligned"
    pairs = written(tmp_path / "pairs", ". .\n" + "".join(f"{a}@@ {a}@@\n" for a in "abdefgiklmnpr"))
    with pytest.warns(xlfast.XlfastWarning):
        xlfast.pipeline(
            fr, en, aligned, subwords="bpe", subword_size=12, model="svd", dim=8, method="procrustes", dictionary=pairs
        )
        record = train(train=[en, fr], dev=corpus[1][::-1], embeddings=aligned, freeze=True, steps=1)
    model, english = Model.load(tmp_path / "model"), xlfast.load(aligned / "target.vec")
    assert record["languages"] == ["en", "fr"]
    assert model.codes == (aligned / "stages/codes").read_bytes()
    assert record["vectors"]["source"]["coverage"] == 1
    np.testing.assert_allclose(
        unit(tables(tmp_path / "model")[0][english.words[1]]), unit(english.vectors[1]), atol=1e-6
    )
    with pytest.raises(InputError, match="pipeline is for fr-en"):
        train(embeddings=aligned, langs=["de", "en"])


PIECES = [xlfast.Embeddings(["a@@", "b"], np.eye(2))] * 2


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"width": 64}, "vectors have 32 values, but the model is 64 wide"),
        ({"preset": "thesis"}, "model is 512 wide"),
        ({"embeddings": vectors()[::-1]}, "no source token"),
        ({"embeddings": [vectors()[0], vectors(38)[1]]}, "target vectors cover only"),
        ({"embeddings": [vectors()[0], PIECES[0]]}, "not in one space"),
        ({"embeddings": PIECES}, "give the codes"),
        ({"embeddings": None, "freeze": True}, "only pre-trained rows"),
        ({"freeze": True, "joint": 1}, "cannot also be frozen"),
        ({"steps": 0}, "steps must be above 0"),
        ({"dropout": 1.0}, "under 1"),
        ({"rate": float("nan")}, "rate must be"),
        ({"layers": 1.5}, "must be of type int"),
        ({"device": "tpu"}, "unknown device"),
    ],
)
def test_a_mistake_is_refused_before_training(train, tmp_path, choices, message):
    with pytest.raises(InputError, match=message):
        train(**choices)
    assert not (tmp_path / "model").exists()


def test_text_as_windows_or_macos_saves_it_gives_the_same_run(train, corpus, tmp_path):
    source, target = vectors()
    embeddings = [xlfast.Embeddings([word.replace("ou", "où") for word in source.words], source.vectors), target]
    clean = corpus[0][0].read_text().replace("ou", "où")
    saved = "\ufeff" + unicodedata.normalize("NFD", clean).replace("\n", "\r\n").rstrip()
    records = [
        train(name, train=[written(tmp_path / f"{name}.fr", text), corpus[0][1]], embeddings=embeddings, steps=1)
        for name, text in (("clean", clean), ("saved", saved))
    ]
    assert records[0]["digest"] == records[1]["digest"]


def test_files_of_unequal_length_are_refused(train, corpus, tmp_path):
    with pytest.raises(InputError, match="as many lines"):
        train(train=[corpus[0][0], parallel_files(tmp_path, "short", 1, 10)[1]])


def test_the_thesis_schedule_is_the_published_one():
    thesis = nmt.preset("thesis")
    assert [thesis.learning_rate(step) for step in (8000, 20_000)] == pytest.approx([9.88e-4, 6.25e-4], rel=1e-3)
    assert thesis.batch_tokens * thesis.accumulate == 16_384


def test_an_epoch_holds_every_pair_once_within_the_token_limit():
    random = np.random.default_rng(0)
    index = {str(n): n for n in range(500)}
    sides = [[[str(n)] * random.integers(1, 30) for n in range(len(SPECIALS), 500)] for _ in range(2)]
    pairs = Pairs(*(Sentences.of([side], index) for side in sides), 100)
    seen = []
    for batch in map(pairs.batch, pairs.epoch(0, 3)):
        assert max(batch["src"].size, batch["tgt"][:, 1:].size) <= 100
        for source, length, target in zip(batch["src"][..., 0], batch["srclen"], batch["tgt"][..., 0], strict=True):
            n = source[0]
            assert list(source[source != PADDING]) == [n] * length == [n] * len(sides[0][n - len(SPECIALS)])
            assert list(target[target != PADDING]) == [START, *[n] * len(sides[1][n - len(SPECIALS)]), END]
            seen.append(n)
    assert sorted(seen) == list(range(len(SPECIALS), 500))


def test_a_second_run_is_kept_out_of_the_folder(train):
    def intrude(_):
        with pytest.raises(InputError, match="another run is training"):
            train(seed=1, overwrite=True)

    assert train(on_start=intrude, steps=1)["settings"]["seed"] == 0


def test_overwrite_replaces_a_damaged_checkpoint(train, tmp_path):
    (tmp_path / "model").mkdir()
    written(tmp_path / "model/checkpoint.npz", "cut")
    with pytest.raises(xlfast.FormatError, match="damaged"):
        train()
    assert train(overwrite=True, steps=1)["kept_step"] == 1


def test_files_or_tables_in_the_wrong_order_are_refused(train, corpus, tmp_path):
    with pytest.raises(InputError, match=r"dev\.fr are the wrong way round"):
        train(dev=corpus[1][::-1])
    rows = np.random.default_rng(0).normal(size=(70, WIDTH))
    wide = [xlfast.Embeddings([*own, *other[:30]], rows) for own, other in ((TARGET, SOURCE), (SOURCE, TARGET))]
    with pytest.raises(InputError, match="fit the target's tokens better"):
        train(embeddings=wide)
    vocabularies = [written(tmp_path / name, "\n".join(words)) for name, words in (("a", SOURCE), ("b", TARGET))]
    with pytest.raises(InputError, match="fit the target's tokens better"):
        nmt.export(wide, vocabularies, tmp_path / "tables")
    assert nmt.export(wide, vocabularies, tmp_path / "tables", reverse=True)["source"]["matched"] == len(SOURCE)


def test_a_fault_in_another_input_names_the_users_file(train, corpus, tmp_path):
    with pytest.raises(xlfast.FormatError, match="my-codes, line 1"):
        train(codes=written(tmp_path / "my-codes", "a\n"))
    unequal = [corpus[0][0], corpus[1][1]]
    with pytest.raises(FileNotFoundError, match="typo"):
        train(train=unequal, dev=[corpus[1][0], tmp_path / "typo"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [(["name=x"], "unknown setting 'name'"), (["freeze=True", "joint=.5", "keep-best=false"], "cannot also be frozen")],
)
def test_the_command_reads_settings_as_people_type_them(capsys, changes, message):
    files = ["--train", "a", "b", "--dev", "a", "b", "--out", "c"]
    assert run(program, "xlfast", ["nmt", "train", *files, *(f"--set={change}" for change in changes)]) == 2
    assert message in capsys.readouterr().err
