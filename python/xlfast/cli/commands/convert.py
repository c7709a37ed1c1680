"""`xlfast convert`."""

import click

from xlfast.cli import options


@click.command("convert")
@click.argument("source")
@click.argument("output")
@click.option(
    "--format",
    type=click.Choice(["text", "glove", "binary", "pth", "xlf"]),
    help="The output's format.  [default: text, unless OUTPUT ends in .bin, .pth or .xlf]",
)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Read only the first N words.")
@click.option("--words", metavar="FILE", help="Write these words, one a line. A fastText model covers unseen ones too.")
@click.option("--exact", is_flag=True, help="Write text that reads back bit for bit, not six significant digits.")
@click.option("--language", default="", metavar="CODE", help="The language that MUSE checks in a .pth file.")
@options.encoding
@options.threads
def command(
    source: str,
    output: str,
    format: str | None,
    limit: int | None,
    words: str | None,
    exact: bool,
    language: str,
    encoding: str,
) -> None:
    """Copy a vector table into another format.

    SOURCE is any vector file, a model's folder or hf:NAME. OUTPUT is UTF-8, and compressed if it ends in .gz, .xz
    or .bz2. Either may be "-".
    """
    from xlfast.io import check_outputs, read_words, select, stream, writer

    check_outputs([source, words], [output])
    with writer(output, format=format, numbers="exact" if exact else "%.6g", language=language) as rows:
        if words:
            rows.write(select(source, read_words(words, encoding=encoding), limit=limit, encoding=encoding))
        else:
            for block in stream(source, limit=limit, encoding=encoding):
                rows.write(block)
    click.echo(f"Wrote {rows.count:,} words of width {rows.width}.", err=True)
