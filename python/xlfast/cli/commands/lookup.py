import json

import click

from xlfast.cli import options


@click.command("lookup")
@click.argument("folder", metavar="DIR")
@click.argument("words", nargs=-1, required=True, metavar="WORD...")
@click.option("-k", "--top", type=int, default=5, metavar="K", help="Translations for each word.")
@click.option("-r", "--reverse", is_flag=True, help="Translate from the target language.")
@click.option("--to", metavar="DIR", help="Translate into the source language of a result with the same fixed target.")
@options.threads
@options.device
@options.as_json
def command(
    folder: str,
    words: tuple[str, ...],
    top: int,
    reverse: bool,
    to: str | None,
    device: str,
    as_json: bool,
) -> None:
    """Translate words with a result of `xlfast map`.

    Each line has a word, a rank, a translation and its score. Put -- before words that start with a dash.
    """
    from xlfast.lexicon import lookup

    found = lookup(folder, words, top=top, reverse=reverse, to=to, device=device)
    if as_json:
        click.echo(json.dumps({word: [entry._asdict() for entry in entries] for word, entries in found.items()}))
        return
    for word, entries in found.items():
        lines = [f"{word}\t{rank}\t{entry.word}\t{entry.score:.4f}" for rank, entry in enumerate(entries, 1)]
        click.echo("\n".join(lines or [f"{word}\t(unknown)"]).encode(errors="surrogateescape"))
