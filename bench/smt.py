"""Time phrase-table induction beside torch, and translation, on a model from `xlfast smt train`."""

import argparse
import os
from pathlib import Path

import numpy as np
import torch

import xlfast
from xlfast.bench.timing import XLFAST, Timed, run
from xlfast.mapping.alignment import MAPPING_FILE, SIDES
from xlfast.smt.folder import ModelFolder
from xlfast.smt.induction import neighbours_and_log_sums, phrase_temperature
from xlfast.smt.phrase_space import PhraseSpace

CANDIDATES = 100
BLOCK = 256
PEER_ROWS = 4096


def torch_side(x: torch.Tensor, y: torch.Tensor, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """Work in place in one buffer, which is much faster than `torch.logsumexp` on fresh products."""
    indices, log_sums, buffer = [], [], torch.empty(BLOCK, len(y))
    for rows in (x * scale).split(BLOCK):
        logits = torch.mm(rows, y.T, out=buffer[: len(rows)])
        best, places = logits.topk(CANDIDATES)
        indices.append(places)
        log_sums.append(best[:, 0] + logits.sub_(best[:, :1]).exp_().sum(1).log())
    return torch.cat(indices).numpy(), torch.cat(log_sums).numpy()


def induction(model: ModelFolder, every: int) -> None:
    alignment = xlfast.Alignment.load(model.work(MAPPING_FILE))
    tables = (xlfast.load(model.work(f"vectors.{lang}.xlf")) for lang in model.languages)
    spaces = [PhraseSpace.of(alignment.apply(table, side)) for table, side in zip(tables, SIDES, strict=True)]
    temperature = phrase_temperature(*spaces)
    x, y = (np.ascontiguousarray(space.vectors[::every]) for space in spaces)
    ours = Timed(lambda: neighbours_and_log_sums(x, y, CANDIDATES, 1 / temperature, "cpu"))

    seconds, errors, shared = 0.0, [], []
    for (own, other), found, log_sums in zip(((x, y), (y, x)), *ours.result, strict=True):
        rows = np.linspace(0, len(own) - 1, min(PEER_ROWS, len(own)), dtype=int)
        peer = Timed(lambda a=own[rows], b=other: torch_side(torch.from_numpy(a), torch.from_numpy(b), 1 / temperature))
        seconds += peer.seconds[0] * len(own) / len(rows)
        errors.append(abs(peer.result[1] - log_sums[rows]).max())
        shared += [np.isin(theirs, found.indices[row]).mean() for row, theirs in zip(rows, peer.result[0], strict=True)]
    print(f"{len(x):,} x {len(y):,} phrases, temperature {temperature:.4f}: {ours.seconds[0]:.1f} s")
    print(f"torch, scaled from {PEER_ROWS:,} rows a side: {seconds:.1f} s, {seconds / ours.seconds[0]:.2f}x")
    print(f"largest difference in ln Z {max(errors):.4f}; candidates shared {np.mean(shared):.4%}")


def translation(model: ModelFolder, text: Path) -> None:
    command = (*XLFAST, "smt", "translate", model.path, "--threads=1", f"--out={os.devnull}")
    empty, whole, words = run(*command, os.devnull), run(*command, text), len(text.read_text().split())
    print(f"start-up and loading: {empty.seconds:.2f} s")
    print(f"{words:,} words on one core: {whole.seconds:.1f} s, {words / whole.seconds:,.0f} words/s with start-up")
    print(f"peak memory {whole.peak_bytes / 1e9:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=ModelFolder.open)
    parser.add_argument("--induction", type=int, metavar="N", help="Time induction on one phrase in N.")
    parser.add_argument("--translate", type=Path, metavar="TEXT", help="Time the translation of this raw text.")
    arguments = parser.parse_args()
    if arguments.induction:
        induction(arguments.model, arguments.induction)
    if arguments.translate:
        translation(arguments.model, arguments.translate)


if __name__ == "__main__":
    main()
