import itertools

import pytest
from numpy.testing import assert_array_equal

import xlfast
from xlfast.errors import InputError
from xlfast.io.archive import read_archive, write_archive
from xlfast.mapping import checkpoints
from xlfast.synthetic import make_pair

pytestmark = pytest.mark.filterwarnings("ignore::xlfast.errors.XlfastWarning")

PAIR = make_pair(200, 16, noise=0.6)
SEEDS = PAIR.dictionary(0, 60)
RUNS = {
    "vecmap": {"settings": {"max_iterations": 6, "patience": 1}},
    "rcsls": {"dictionary": SEEDS, "settings": {"steps": 6, "batch": 40}},
    "contrastive": {"dictionary": SEEDS, "settings": {"steps": 2, "negatives": 5}},
    "wasserstein": {"settings": {"steps": 6, "epochs": 1, "batch": 50, "init_steps": 2, "refinements": 0}},
    "muse": {"settings": {"epochs": 6, "epoch_size": 320, "hidden": 8, "discriminator_optimiser": "adam"}},
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Align with a checkpoint after every step, stopping after `steps` of them; return the result and the count."""
    monkeypatch.setattr(checkpoints, "_LEAST_SECONDS_APART", 0)
    monkeypatch.setattr(checkpoints, "_LARGEST_SHARE_OF_TIME", float("inf"))
    save = checkpoints.Checkpoints.save

    def run(method, steps=None, source=PAIR.source, **changes):
        taken = itertools.count(1)

        def save_and_count(store, *arguments):
            save(store, *arguments)
            if store._path and next(taken) == steps:  # The verdict's own trial runs keep no file.
                raise KeyboardInterrupt

        monkeypatch.setattr(checkpoints.Checkpoints, "save", save_and_count)
        options = RUNS[method] | changes
        return xlfast.align(source, PAIR.target, method=method, checkpoint=tmp_path / "state", **options), next(
            taken
        ) - 1

    return run


@pytest.mark.parametrize("method", RUNS)
def test_a_run_stopped_at_step_3_of_6_ends_as_an_unbroken_one(run, method, tmp_path):
    unbroken, steps = run(method)
    with pytest.raises(KeyboardInterrupt):
        run(method, steps=3)
    resumed, remaining = run(method)
    assert (steps, remaining) == (6, 3)
    assert_array_equal(resumed.source.vectors, unbroken.source.vectors)
    assert resumed.report["history"] == unbroken.report["history"]
    assert resumed.report["resumed"]
    assert not (tmp_path / "state").exists()


def test_a_checkpoint_that_names_an_earlier_release_resumes(run, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run("vecmap", steps=3)
    header, arrays = read_archive(tmp_path / "state", "xlfast checkpoint", 1)
    header["run"]["xlfast's version"] = "0.1.0"
    write_archive(tmp_path / "state", "xlfast checkpoint", 1, header, arrays)
    assert run("vecmap")[1] == 3


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 4}, r"seed \(was 0, now 4\)"),
        ({"settings": {"steps": 7, "batch": 40}}, r"setting steps \(was 6, now 7\)"),
        ({"source": PAIR.source.head(199)}, "the source vectors"),
        ({"dictionary": SEEDS[1:]}, "the dictionary"),
    ],
)
def test_resuming_names_what_changed(run, change, named):
    with pytest.raises(KeyboardInterrupt):
        run("rcsls", steps=3)
    with pytest.raises(InputError, match=f"changed: {named}"):
        run("rcsls", **change)
