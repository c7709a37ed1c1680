"""Small inputs and plain float64 references for the tests of mapping."""

import numpy as np

from reference import unit
from xlfast.cli.main import program, run
from xlfast.io import Embeddings, save
from xlfast.mapping.problem import Problem
from xlfast.normalisation import UNIT_CENTER_UNIT, normalise

S = Embeddings(["a", "b", "c"], [[1, 0], [0, 1], [0.6, 0.8]])
T = Embeddings(["A", "B", "C"], [[0, 1], [-1, 0], [-0.8, 0.6]])
S_TO_T = [("a", "A"), ("b", "B")]


def xlfast(*arguments):
    """Run the command line in this process, and return its exit status."""
    return run(program, "xlfast", [str(argument) for argument in arguments])


def write_pair(pair, folder, dictionary_words=100):
    """Write a generated pair, and return the paths of its source, its target and a dictionary."""
    paths = folder / "src.vec", folder / "trg.vec", folder / "seed.txt"
    save(pair.source, paths[0])
    save(pair.target, paths[1])
    write_dictionary(pair.dictionary(0, dictionary_words), paths[2])
    return paths


def write_dictionary(pairs, path):
    path.write_text("".join(f"{left} {right}\n" for left, right in pairs))
    return path


def problem_of(pair, dictionary_words=0, **fields):
    x, z = (normalise(table.vectors, UNIT_CENTER_UNIT) for table in (pair.source, pair.target))
    pairs = np.column_stack([np.arange(dictionary_words), pair.answer[:dictionary_words]]) if dictionary_words else None
    return Problem(x, z, pair.source.words, pair.target.words, pairs, UNIT_CENTER_UNIT, **fields)


def cosines(x, z):
    return unit(x) @ unit(z).T


def accuracy(x, z, answer):
    return (cosines(x, z).argmax(axis=1) == answer).mean()


def rotation_between(x, z):
    u, _, vt = np.linalg.svd(np.float64(x).T @ np.float64(z), full_matrices=False)
    return u @ vt


def published_map(x, z, pairs, a=0.5, b=0.5):
    """Return both sides under VecMap's whitened and re-weighted map, one published step at a time."""
    x, z = np.float64(x), np.float64(z)

    def whitening(rows):
        _, s, vt = np.linalg.svd(rows, full_matrices=False)
        return vt.T @ np.diag(1 / s) @ vt

    cx, cz = whitening(x[pairs[:, 0]]), whitening(z[pairs[:, 1]])
    u, s, vt = np.linalg.svd((x[pairs[:, 0]] @ cx).T @ (z[pairs[:, 1]] @ cz), full_matrices=False)
    return (x @ cx @ u * s**a) @ u.T @ np.linalg.inv(cx) @ u, (z @ cz @ vt.T * s**b) @ vt @ np.linalg.inv(cz) @ vt.T
