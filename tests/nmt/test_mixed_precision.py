"""The GPU's training path, with the CPU's float16 and loss scaler standing in for CUDA's."""

from functools import partial

import numpy as np
import pytest

from toy_translation import SOURCE
from xlfast import InputError
from xlfast.errors import DeviceError
from xlfast.nmt.model_file import Model
from xlfast.nmt.runtime import opennmt


@pytest.fixture
def torch(monkeypatch):
    with opennmt():
        import torch

        from xlfast.nmt import learner, network

    def plain_loss(generator, smoothing):
        criterion = torch.nn.CrossEntropyLoss(ignore_index=learner.PADDING, reduction="sum", label_smoothing=smoothing)
        return learner.LossCompute(criterion, generator)

    options = network.chosen_options
    monkeypatch.setattr(network, "chosen_options", lambda settings, _: options(settings, torch.device("cuda")))
    monkeypatch.setattr(learner, "BlockedLoss", plain_loss)
    monkeypatch.setattr(learner, "pool_dropout", lambda *_: None)
    monkeypatch.setattr(torch.cuda.amp, "GradScaler", partial(torch.amp.GradScaler, "cpu"))
    monkeypatch.setattr(torch.cuda.amp, "autocast", partial(torch.autocast, "cpu", torch.float16))
    return torch


def fail_in_training(monkeypatch, fault):
    from onmt.modules import Embeddings

    forward = Embeddings.forward

    def faulty(self, *arguments, **keywords):
        values = forward(self, *arguments, **keywords)
        return fault(values) if self.training else values

    monkeypatch.setattr(Embeddings, "forward", faulty)


@pytest.mark.parametrize("changes", [{"freeze": True}, {"joint": 1.0, "accumulate": 2}])
def test_it_learns_and_frozen_rows_stay(torch, train, tmp_path, changes):
    train("start", steps=1, rate=1e-30)
    first, *_, last = train(steps=12, validate_every=6, **changes)["validations"]
    assert last["perplexity"] < first["perplexity"]
    start, end = (Model.load(tmp_path / name) for name in ("start", "model"))
    table, row = "encoder.embeddings.make_embedding.emb_luts.0.weight", start.tokens[0].index(SOURCE[2])
    assert np.array_equal(start.weights[table][row], end.weights[table][row]) == ("freeze" in changes)


def test_a_batch_that_does_not_fit_gives_advice(torch, train, monkeypatch):
    def exhausted(*_):
        raise torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    fail_in_training(monkeypatch, exhausted)
    with pytest.raises(DeviceError, match="halve --batch-tokens"):
        train()
    with pytest.raises(DeviceError, match="out of memory"), opennmt():
        exhausted()


def test_updates_that_all_overflow_are_an_error(torch, train, monkeypatch):
    fail_in_training(monkeypatch, lambda values: values * np.inf)
    with pytest.raises(InputError, match="diverged"):
        train(steps=30, validate_every=30, batch_tokens=20)
