"""OpenNMT-py's Transformer, built to our settings. Import this inside `runtime.opennmt`."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onmt import opts
from onmt.inputters.inputter import dict_to_vocabs
from onmt.model_builder import build_base_model
from onmt.utils.parse import ArgumentParser

from xlfast.nmt.settings import Settings
from xlfast.nmt.tables import END, Rows
from xlfast.nmt.vocabulary import Sentences

_BRANCH_GAIN = 0.3
_OUTPUT_GAIN = 0.8


def chosen_options(settings: Settings, device: torch.device) -> dict[str, Any]:
    return {
        "encoder_type": "transformer",
        "decoder_type": "transformer",
        "position_encoding": True,
        "word_vec_size": settings.width,
        "hidden_size": settings.width,
        "layers": settings.layers,
        "heads": settings.heads,
        "transformer_ff": settings.feed_forward,
        "share_decoder_embeddings": settings.tie_output,
        "dropout": [settings.dropout],
        "attention_dropout": [settings.attention_dropout],
        "param_init": 0.0,
        "param_init_glorot": True,
        "optim": "adam",
        "adam_beta2": settings.beta2,
        "max_grad_norm": 0,
        "model_dtype": "fp16" if device.type == "cuda" else "fp32",
    }


def options(settings: Settings, device: torch.device) -> Namespace:
    """Return all of OpenNMT-py's options for the model and the optimiser."""
    result: Namespace = ArgumentParser.defaults(opts.model_opts, opts._add_train_general_opts)
    for name, value in chosen_options(settings, device).items():
        getattr(result, name)  # OpenNMT-py would ignore a name that it does not know.
        setattr(result, name, value)
    ArgumentParser.update_model_opts(result)
    ArgumentParser.validate_model_opts(result)
    return result


def vocabularies_of(tokens: Sequence[list[str]]) -> Any:
    return dict_to_vocabs({"src": tokens[0], "tgt": tokens[1], "data_task": "seq2seq"})


def build(settings: Settings, tokens: Sequence[list[str]]) -> Any:
    """Return a model on the CPU, as OpenNMT-py initialises it."""
    return build_base_model(options(settings, torch.device("cpu")), vocabularies_of(tokens), gpu=False)


def tables_of(model: Any) -> list[torch.Tensor]:
    """Return the encoder's and the decoder's embedding table."""
    return [part.embeddings.word_lut.weight for part in (model.encoder, model.decoder)]


@torch.no_grad()
def initialise(model: Any, settings: Settings, rows: Sequence[Rows], target: Sentences) -> None:
    """Put the pre-trained `rows` in, if there are any. All else is the same with and without them."""
    if settings.copy_start:
        _start_by_copying(model, target)
    for table, matched in zip(tables_of(model), rows, strict=False):
        matched.fill(table.detach().numpy())


def _start_by_copying(model: Any, target: Sentences) -> None:
    """Let the decoder pass on the source vector that it attends to, which then scores its own translation highest.

    From a random start a Transformer cannot tell aligned tables from unaligned ones: it sees each through random maps.
    """
    width = model.generator.in_features
    for table in tables_of(model):
        table.normal_(std=width**-0.5)
    for name, parameter in model.named_parameters():
        if name.endswith(("w_2.weight", "final_linear.weight")):
            parameter.mul_(_BRANCH_GAIN)
    # A tied output layer would score the decoder's own input highest. Alternating signs cancel that, and are undone
    # for what comes from the source.
    signs = (-1.0) ** torch.arange(width)
    model.decoder.layer_norm.weight.copy_(_OUTPUT_GAIN * signs)
    for layer in model.decoder.transformer_layers:
        attention = layer.context_attn
        attention.linear_values.weight.copy_(torch.eye(width))
        attention.final_linear.weight.copy_(torch.diag(signs))
    counts = np.bincount(target.ids, minlength=model.generator.out_features) + 0.5
    counts[END] += len(target.lengths)
    model.generator.bias.copy_(torch.from_numpy(np.log(counts / counts.mean())))


def weights_of(model: Any) -> dict[str, NDArray[np.float32]]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in model.state_dict().items()}


def load_weights(model: Any, weights: Mapping[str, NDArray[np.float32]]) -> None:
    model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
