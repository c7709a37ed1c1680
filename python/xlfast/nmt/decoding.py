"""Beam search: by CTranslate2 on a CPU, and by OpenNMT-py on a GPU, where that CTranslate2 would need CUDA 11."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from xlfast.backends import thread_count
from xlfast.corpus.extra import require
from xlfast.nmt.batches import cut_by_tokens, source_batch
from xlfast.nmt.model_file import Model
from xlfast.nmt.runtime import opennmt
from xlfast.nmt.tables import END, START, UNKNOWN
from xlfast.nmt.vocabulary import Sentences, index_of

Sentence = list[str]
Decoder = Callable[[list[Sentence]], list[Sentence]]

_CPU_BATCH_TOKENS = 1024
_GPU_BATCH_TOKENS = 8192
_LENGTH_STEP = 8


def _longest_output(source_length: int) -> int:
    return 2 * source_length + 16


def _in_batches(
    sentences: list[Sentence], batch_tokens: int, start: Callable[..., Callable[[], list[Sentence]]]
) -> list[Sentence]:
    """Decode sentences of like length together. A sentence's limit does not depend on the others in its batch.

    `start(batch, limit)` begins a batch, and returns what waits for its translations.
    """
    lengths = np.array([-(-len(sentence) // _LENGTH_STEP) * _LENGTH_STEP for sentence in sentences])
    running = []
    for length in np.unique(lengths)[::-1]:
        for rows in cut_by_tokens(np.flatnonzero(lengths == length), lengths, batch_tokens):
            running.append((rows, start([sentences[row] for row in rows], _longest_output(int(length)))))
    translations = {row: found for rows, wait in running for row, found in zip(rows, wait(), strict=True)}
    return [translations[row] for row in range(len(sentences))]


def ctranslate2_decoder(model: Model, beam: int, work: Path, compute_type: str = "float32") -> Decoder:
    """Convert `model` in the empty folder `work`, which is not needed afterwards."""
    ctranslate2 = require("ctranslate2", "nmt")
    settings = model.settings
    spec = ctranslate2.specs.TransformerSpec.from_config(settings.layers, settings.heads)
    spec.config.layer_norm_epsilon = 1e-6
    require("ctranslate2.converters.opennmt_py", "nmt").set_transformer_spec(spec, model.weights)
    spec.register_source_vocabulary(model.tokens[0])
    spec.register_target_vocabulary(model.tokens[1])
    spec.validate()
    spec.optimize()
    spec.save(str(work))
    translator = ctranslate2.Translator(
        str(work), inter_threads=thread_count(), intra_threads=1, compute_type=compute_type
    )

    def start(batch: list[Sentence], limit: int) -> Callable[[], list[Sentence]]:
        results = translator.translate_batch(
            batch, beam_size=beam, max_decoding_length=limit, replace_unknowns=True, asynchronous=True
        )
        return lambda: [result.result().hypotheses[0] for result in results]

    return lambda sentences: _in_batches(sentences, _CPU_BATCH_TOKENS, start)


def opennmt_decoder(model: Model, beam: int, device: Any) -> Decoder:
    with opennmt():
        import torch
        from onmt.translate import GNMTGlobalScorer, Translator

        from xlfast.nmt import network

        transformer = network.build(model.settings, model.tokens)
        network.load_weights(transformer, model.weights)
        translator = Translator(
            transformer.to(device).eval(),
            network.vocabularies_of(model.tokens),
            gpu=device.index if device.type == "cuda" else -1,
            beam_size=beam,
            min_length=1,
            global_scorer=GNMTGlobalScorer(1.0, 0.0, "avg", "none"),
        )
    index = index_of(model.tokens[0])

    def tensors(batch: list[Sentence]) -> dict[str, Any]:
        arrays = source_batch(Sentences.of([batch], index), np.arange(len(batch)))
        return {name: torch.from_numpy(ids).to(device) for name, ids in arrays.items()}

    def words(source: Sentence, ids: list[int]) -> Sentence:
        output = [model.tokens[1][row] for row in ids if row != END]
        if UNKNOWN not in ids:
            return output
        # OpenNMT-py's own `replace_unk` fails in a beam search, so a second pass finds the source tokens to copy.
        inputs, target = tensors([source]), torch.tensor([START, *ids], device=device).view(1, -1, 1)
        watched = transformer(inputs["src"], target, inputs["srclen"])[1]["std"][0].argmax(dim=1).tolist()
        return [source[at] if row == UNKNOWN else word for word, row, at in zip(output, ids, watched, strict=False)]

    def start(batch: list[Sentence], limit: int) -> Callable[[], list[Sentence]]:
        translator.max_length = limit
        with opennmt(), torch.no_grad():
            found = translator.translate_batch(tensors(batch), False)["predictions"]
            return [words(source, ids[0].tolist()) for source, ids in zip(batch, found, strict=True)].copy

    batch_tokens = _GPU_BATCH_TOKENS if device.type == "cuda" else _CPU_BATCH_TOKENS
    return lambda sentences: _in_batches(sentences, batch_tokens, start)
