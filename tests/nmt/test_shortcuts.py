import pytest
import torch

from xlfast.nmt.runtime import opennmt
from xlfast.nmt.tables import PADDING


@pytest.fixture
def shortcuts():
    with opennmt():
        from xlfast.nmt import shortcuts

        torch.manual_seed(0)
        yield shortcuts


@pytest.mark.parametrize(("vocabulary", "smoothing"), [(7, 0.0), (301, 0.1), (20_011, 0.3)])
def test_the_blocked_loss_and_its_gradients_match_float64(shortcuts, vocabulary, smoothing):
    generator, output = torch.nn.Linear(12, vocabulary), torch.randn(9, 17, 12, requires_grad=True)
    target = torch.randint(vocabulary, (9, 18, 1))
    target[::2, 11:] = PADDING
    inputs = [output, generator.weight, generator.bias]
    loss, statistics = shortcuts.BlockedLoss(generator, smoothing)({"tgt": target}, output)

    logits = output.double().flatten(0, 1) @ generator.weight.double().T + generator.bias.double()
    gold = target[:, 1:].flatten()
    exact = torch.nn.functional.cross_entropy(
        logits, gold, ignore_index=PADDING, reduction="sum", label_smoothing=smoothing
    )
    assert loss.item() == pytest.approx(exact.item(), rel=1e-5)
    assert statistics.n_words == (gold != PADDING).sum()
    for found, expected in zip(
        torch.autograd.grad(loss / 3, inputs), torch.autograd.grad(exact / 3, inputs), strict=True
    ):
        torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-4)


def test_pooled_dropout_drops_its_share_anew_at_each_call_and_only_in_training(shortcuts):
    model = torch.nn.Sequential(torch.nn.Dropout(0.25))
    shortcuts.pool_dropout(model, shortcuts.MaskPool())
    for size in (100_000, 2_000_000):
        first, second = model(torch.ones(size)), model(torch.ones(size))
        assert first.unique().tolist() == pytest.approx([0, 4 / 3])
        assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.25**2, abs=0.005)
    assert model.eval()(torch.ones(100)).all()
