import click

from xlfast.cli import options


@click.command("lexicon")
@click.argument("source")
@click.argument("target")
@click.option("-o", "--out", default="-", metavar="FILE", help="Where to write; - is standard output.")
@click.option("--size", type=click.IntRange(1), default=50_000, metavar="N", help="Use the first N words of each file.")
@click.option("--retrieval", default="hybrid", metavar="RULE", help="hybrid (CSLS and spelling), csls or cosine.")
@options.encoding
@options.threads
@options.device
def command(source: str, target: str, out: str, size: int, retrieval: str, encoding: str, device: str) -> None:
    """Write each source word's best translation, given two aligned vector files."""
    from xlfast.io import check_outputs
    from xlfast.lexicon import build_lexicon

    check_outputs([source, target], [out])
    lexicon = build_lexicon(source, target, size=size, retrieval=retrieval, encoding=encoding, device=device)
    lexicon.write_tsv(out, encoding=encoding)
