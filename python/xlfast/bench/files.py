"""The cases that go from files to files: map and io."""

import json
import re
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np

from xlfast.backends import thread_count
from xlfast.bench import checks, vecmap
from xlfast.bench.inputs import Inputs
from xlfast.bench.results import Peer, Result
from xlfast.bench.timing import XLFAST, Timed, run
from xlfast.io import load, save
from xlfast.normalisation import normalise
from xlfast.search import csls_with_means

_GENSIM_WORDS_A_SECOND = 4000
_SIX_DIGITS = 6e-6


def _run_ours(inputs: Inputs, *arguments: object) -> tuple[list[float], int, str]:
    settings = ("--threads", thread_count(), "--device", inputs.device)
    timed = Timed(lambda: run(*XLFAST, *arguments, *settings), inputs.repeats)
    return timed.seconds, timed.result.peak_bytes, timed.result.output


def map_case(inputs: Inputs) -> Iterator[Result]:
    whole_files = inputs.source and inputs.target and inputs.vocab is None
    files = [inputs.source, inputs.target] if whole_files else inputs.write("input")
    train = inputs.write_pairs("train", inputs.known_pairs())
    test = inputs.write_pairs("test", inputs.known_pairs(test=True))
    ours, theirs = (
        [inputs.scratch / f"{prefix}{side}.vec" for side in ("source", "target")] for prefix in ("", "peer.")
    )

    our_start = () if inputs.unsupervised else ("--dictionary", train)
    their_start = ("--unsupervised",) if inputs.unsupervised else ("--supervised", train)
    method = ("--method", "vecmap", *our_start, "--lexicon", 0)
    map_runs, map_bytes, _ = _run_ours(inputs, "map", *files, "--out", inputs.scratch, *method)
    test_runs, test_bytes, printed = _run_ours(inputs, "evaluate", *ours, "--dictionary", test, "--json")
    accuracy = f"P@1 {json.loads(printed.splitlines()[-1])['p1']:.2%}"
    map_peers, test_peers = [], []
    if inputs.vecmap:
        mapped = run(
            *vecmap.command(inputs.vecmap, "map_embeddings", *their_start, *files, *theirs, *inputs.vecmap_device)
        )
        flags = ("-d", test, "--retrieval", "csls", *inputs.vecmap_device)
        tested = run(*vecmap.command(inputs.vecmap, "eval_translation", *theirs, *flags))
        their_accuracy = re.findall(r"Accuracy: *(\S+)", tested.output)[0]
        map_peers.append(Peer("VecMap", mapped.seconds, f"peak memory {mapped.peak_bytes / 1e6:,.0f} MB"))
        test_peers.append(Peer("VecMap", tested.seconds, f"P@1 {their_accuracy}"))

    x, z = (normalise(load(path).vectors, ["unit"]) for path in ours)
    forward, _, _, z_means = csls_with_means(x, z)
    checked = len(checks.sample(len(x))), checks.wrong_csls_rows(x, z, forward.indices, forward.scores, z_means)
    note = "the check is of a CSLS search over the mapped files"
    size = f"{len(x):,} and {len(z):,} words of width {x.shape[1]}"
    yield Result(
        f"{'Unsupervised' if inputs.unsupervised else 'Supervised'} `xlfast map --method vecmap --lexicon 0`, {size}",
        map_runs,
        map_bytes,
        *checked,
        map_peers,
        note=note,
    )
    yield Result("`xlfast evaluate` by CSLS", test_runs, test_bytes, *checked, test_peers, note=f"{accuracy}; {note}")


def io_case(inputs: Inputs) -> Iterator[Result]:
    table, path = inputs.tables[0], inputs.scratch / "table.vec"
    written = Timed(lambda: save(table, path), inputs.repeats)
    read = Timed(lambda: load(path), inputs.repeats)
    rows = checks.sample(len(table))
    with path.open("rb") as file:
        wanted = set(rows.tolist())
        lines = {row: line for row, line in enumerate(file, -1) if row in wanted}
    printed = np.array([lines[row].split()[-table.width :] for row in rows]).astype(np.float64)
    badly_written = ~np.isclose(printed, table.vectors[rows], rtol=_SIX_DIGITS, atol=0).all(axis=1)
    badly_read = (printed.astype(np.float32) != read.result.vectors[rows]).any(axis=1)

    read_peers, write_peers = [], []
    if find_spec("gensim"):
        from gensim.models import KeyedVectors

        words = min(len(table), max(1, int(inputs.peer_seconds * _GENSIM_WORDS_A_SECOND)))
        note = f"scaled from {words:,} words" * (words < len(table))
        their_read = Timed(lambda: KeyedVectors.load_word2vec_format(str(path), limit=words))
        their_write = Timed(lambda: their_read.result.save_word2vec_format(str(inputs.scratch / "gensim.vec")))
        read_peers.append(Peer("gensim", their_read.seconds[0] * len(table) / words, note))
        write_peers.append(Peer("gensim", their_write.seconds[0] * len(table) / words, note))
    size = f"{len(table):,} x {table.width} as word2vec text"
    yield Result(f"Reading {size}", read.seconds, read.peak_bytes, len(rows), int(badly_read.sum()), read_peers)
    yield Result(
        f"Writing {size}", written.seconds, written.peak_bytes, len(rows), int(badly_written.sum()), write_peers
    )
