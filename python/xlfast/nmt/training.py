"""`xlfast nmt train`: from raw parallel text and aligned vectors to a model folder."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from xlfast.errors import FormatError, InputError
from xlfast.io import Dictionary, DictionarySource, Embeddings, StrPath, atomic_folder, read_dictionary
from xlfast.io.inputs import read_json
from xlfast.io.locks import locked_for_training
from xlfast.io.scratch import scratch_folder
from xlfast.mapping.alignment import SIDES
from xlfast.nmt.agreement import cooccurring_pairs, listed_pairs
from xlfast.nmt.batches import Pairs
from xlfast.nmt.model_file import CHECKPOINT_FILE, MODEL_FILE, RECORD_FILE, Model
from xlfast.nmt.run import Task, Validation, checkpoint_digest, kept_validation, run
from xlfast.nmt.runtime import torch_device
from xlfast.nmt.settings import Settings
from xlfast.nmt.tables import SPECIALS, VectorSource, as_folder, check_sides, load_vectors, match_rows
from xlfast.nmt.text import PreparedText, given_recipe, prepare_text, recorded_recipe
from xlfast.nmt.vocabulary import build_vocabularies, read_sentences
from xlfast.workflow.text_record import read_text_record

RECORD_VERSION = 1
_LEAST_COVERAGE = 0.25
_FAMILIAR_LENGTHS = 0.99
_SHORTEST_PART = 16


def _task(text: PreparedText, vectors: Sequence[Embeddings], settings: Settings, dictionary: Dictionary | None) -> Task:
    tokens = build_vocabularies(text.train, text.codes, vectors, settings)

    def pairs(files: Sequence[Path]) -> Pairs:
        source, target = (read_sentences(path, text.codes, side) for path, side in zip(files, tokens, strict=True))
        return Pairs(source, target, settings.batch_tokens)

    train = pairs(text.train)
    if vectors:
        sides = zip(tokens, (train.source, train.target), strict=True)
        counts = [np.bincount(sentences.ids, minlength=len(listed)) for listed, sentences in sides]
        for side, table, listed, times in zip(SIDES, vectors, tokens, counts, strict=True):
            match_rows([listed[row] for row in np.flatnonzero(times)], table, side)  # Refuses vectors that fit no text.
        check_sides(tokens, counts, vectors)
    if min(map(len, tokens)) == len(SPECIALS):
        raise InputError(f"no token occurs {settings.min_count} times in the training text; lower --min-count")
    rows = list(map(match_rows, tokens, vectors, SIDES))
    lexicon = listed_pairs(dictionary, tokens) if dictionary else cooccurring_pairs(train.source, train.target)
    return Task(settings, tokens, train, pairs(text.dev), rows, lexicon)


def _matches(task: Task) -> dict[str, dict[str, Any]]:
    """Count each side's tokens that have a vector, and the share of the training text that they make up."""
    matches: dict[str, dict[str, Any]] = {
        side: {"tokens": len(tokens), "matched": 0, "coverage": 0.0}
        for side, tokens in zip(SIDES, task.tokens, strict=True)
    }
    for side, rows, sentences in zip(SIDES, task.rows, (task.train.source, task.train.target), strict=False):
        counts = np.bincount(sentences.ids, minlength=rows.positions.max() + 1)
        coverage = float(counts[rows.positions].sum() / counts.sum())
        matches[side] |= {"matched": len(rows.positions), "coverage": coverage}
        if coverage < _LEAST_COVERAGE:
            raise InputError(
                f"the {side} vectors cover only {coverage:.0%} of the training text; "
                "check the order of the languages, the casing and the subword codes"
            )
    return matches


def _digest(task: Task, text: PreparedText) -> str:
    forms = [(form.lang, form.case, form.truecaser.usual) for form in text.forms]
    described = [asdict(task.settings), task.tokens, task.lexicon.tolist(), forms]
    digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
    sides = [side for pairs in (task.train, task.dev) for side in (pairs.source, pairs.target)]
    for holder in (*sides, *task.rows):
        for array in vars(holder).values():
            # Another CPU may round a unit vector's last bit otherwise; its signs identify it well enough.
            digest.update(np.ascontiguousarray(np.signbit(array) if array.dtype.kind == "f" else array).data)
    return digest.hexdigest()


def _finished_record(out: Path) -> dict[str, Any]:
    try:
        return dict(read_json(out / RECORD_FILE)) if (out / MODEL_FILE).exists() else {}
    except (FileNotFoundError, TypeError, ValueError):
        return {}


def _claim(out: Path, digest: str, overwrite: bool) -> None:
    """Refuse to replace another run, unless asked to. A finished model stays until the new one is whole."""
    checkpoint = out / CHECKPOINT_FILE
    with suppress(FileNotFoundError, *([FormatError] if overwrite else [])):
        if checkpoint_digest(checkpoint) == digest:
            return
    if not overwrite and any((out / name).exists() for name in (CHECKPOINT_FILE, MODEL_FILE, RECORD_FILE)):
        raise InputError(f"{out} holds a run with other data or settings; choose another --out, or pass --overwrite")
    checkpoint.unlink(missing_ok=True)


def train(
    train: Sequence[StrPath],
    dev: Sequence[StrPath],
    out: StrPath,
    *,
    langs: Sequence[str | None] | None = None,
    embeddings: VectorSource | None = None,
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    text: StrPath | None = None,
    codes: StrPath | None = None,
    case: str | None = None,
    truecase_models: Sequence[StrPath | None] | None = None,
    dictionary: DictionarySource | None = None,
    overwrite: bool = False,
    device: str = "auto",
    encoding: str = "utf-8",
    on_start: Callable[[dict[str, Any]], object] = lambda record: None,
    on_validation: Callable[[Validation], object] = lambda validation: None,
) -> dict[str, Any]:
    """Train a Transformer on raw (source, target) files, write it to the folder `out`, and return the run's record.

    `embeddings` is a folder from `pipeline` or `map`, or two tables. Text is prepared as in the pipeline folder `text`,
    or in `embeddings` if that is one, or else by `codes`, `case` and `truecase_models`. The same call resumes a killed
    run. Lexicon accuracy is measured on `dictionary`, or else on tokens that occur together in the training pairs.
    """
    out, langs, truecase_models = Path(out), langs or (None, None), truecase_models or (None, None)
    for name, pair in {"train": train, "dev": dev, "langs": langs, "truecase_models": truecase_models}.items():
        if isinstance(pair, str | Path) or len(pair) != len(SIDES):
            raise InputError(f"{name} must hold the source's and the target's, not {pair!r}")
    is_pretrained = embeddings is not None and settings.init == "pretrained"
    if settings.freeze and not is_pretrained:
        raise InputError("only pre-trained rows can be frozen, and this start is random")
    chosen_device = torch_device(device)

    folder = text or as_folder(embeddings)
    record = read_text_record(folder) if folder else None
    if text and not record:
        raise InputError(f"{text}: not a result of `xlfast pipeline`")
    if record and (codes or any(truecase_models) or case not in (None, record.case)):
        raise InputError(f"{folder} records how its text was prepared, so give no codes or casing")
    recipe, reverse = recorded_recipe(record, train, langs) if record else (None, False)
    vectors = []
    if embeddings is not None or text:
        source = embeddings or text or ()
        vectors = load_vectors(source, reverse=reverse and as_folder(source) is not None, encoding=encoding)
    recipe = recipe or given_recipe(train, langs, vectors, case, truecase_models, codes)
    settings = settings.sized(vectors[0].width if vectors and (is_pretrained or not settings.width) else None)
    listed = None if dictionary is None else read_dictionary(dictionary, encoding=encoding)

    with scratch_folder() as work:
        prepared = prepare_text(train, dev, recipe, vectors, settings, work, encoding)
        task = _task(prepared, vectors if is_pretrained else [], settings, listed)
        stored_codes = prepared.codes.read_bytes() if prepared.codes else None
    del vectors
    digest = _digest(task, prepared)
    result: dict[str, Any] = {
        "version": RECORD_VERSION,
        "digest": digest,
        "languages": recipe.languages,
        "settings": asdict(settings),
        "pretrained": is_pretrained,
        "pairs": asdict(prepared.cleaning),
        "vectors": _matches(task),
        "lexicon_pairs": len(task.lexicon),
        "device": str(chosen_device),
    }
    if (finished := _finished_record(out)).get("digest") == digest:
        return finished
    with locked_for_training(out):
        _claim(out, digest, overwrite)
        on_start(result)

        weights, history = run(task, out / CHECKPOINT_FILE, digest, chosen_device, on_validation)
        tokens, seconds = (sum(entry[name] for entry in history[1:]) for name in ("tokens", "seconds"))
        kept = kept_validation(history, settings)["step"]
        result |= {"kept_step": kept, "tokens_per_second": tokens / seconds, "validations": history}
        longest = max(_SHORTEST_PART, int(np.quantile(task.train.source.lengths, _FAMILIAR_LENGTHS)))
        with atomic_folder(out, replaces=[CHECKPOINT_FILE]) as new:
            Model(settings, prepared.forms, stored_codes, task.tokens, longest, weights).save(new)
            (new / RECORD_FILE).write_text(json.dumps(result, indent=2) + "\n")
    return result
