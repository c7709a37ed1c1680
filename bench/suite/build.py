"""Build the suite: a folder for each pair, with source.vec, target.vec, train.txt and test.txt."""

import zlib
from pathlib import Path

import click
from pairs import PAIRS, Pair
from spaces import SPACES

import xlfast
from xlfast.io import atomic_output, read_dictionary


def built_space(name: str, data: Path, suite: Path) -> Path:
    path = suite / "spaces" / f"{name}.vec"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        xlfast.save(SPACES[name].build(data), path)
    return path


def translations(pair: Pair, source: xlfast.Embeddings, target: xlfast.Embeddings, data: Path) -> list[tuple[str, str]]:
    """Only MUSE's training lists are used, so its test lists stay unseen by whatever is tuned on the suite."""
    if pair.language == "en":
        entries = [(word, word) for word in source.words]
    else:
        entries = read_dictionary(data / "dictionaries" / f"{pair.language}-en.train.txt").pairs
    return [(a, b) for a, b in entries if a in source and b in target]


def is_test_word(word: str) -> bool:
    return zlib.crc32(word.encode()) % 3 == 0


def build_pair(pair: Pair, data: Path, suite: Path) -> None:
    folder = suite / pair.name
    folder.mkdir(parents=True, exist_ok=True)
    for side, space in (("source", pair.source), ("target", pair.target)):
        link = folder / f"{side}.vec"
        link.unlink(missing_ok=True)
        link.hardlink_to(built_space(space, data, suite))
    source, target = xlfast.load(folder / "source.vec"), xlfast.load(folder / "target.vec")
    if pair.language is not None:
        entries = translations(pair, source, target, data)
        for name, tested in (("train.txt", False), ("test.txt", True)):
            with atomic_output(folder / name) as file:
                file.writelines(f"{a}\t{b}\n".encode() for a, b in entries if is_test_word(a) == tested)
    click.echo(f"{pair.name:24}{pair.part:13}{len(source)} x {source.width}, {len(target)} x {target.width}")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("suite", type=click.Path(file_okay=False, path_type=Path))
def main(data: Path, suite: Path) -> None:
    for pair in PAIRS:
        build_pair(pair, data, suite)


if __name__ == "__main__":
    main()
