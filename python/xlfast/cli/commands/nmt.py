import json
import sys
from contextlib import suppress
from typing import Any

import click

from xlfast.cli import options, text_options

_embeddings = click.option(
    "--embeddings",
    multiple=True,
    metavar="DIR|FILE",
    help="A folder from `pipeline` or `map`; or, given twice, the source's and the target's vectors.",
)
# The device is torch's, which may have a GPU that our own kernels do not.
_device = click.option("--device", default="auto", help="auto, cpu, cuda or cuda:N.")


def _folder_or_pair(paths: tuple[str, ...]) -> Any:
    return paths[0] if len(paths) == 1 else paths or None


def _setting_value(text: str) -> Any:
    """Read a number, true, false or null. Anything else is text."""
    for parse in (json.loads, float):
        with suppress(ValueError):
            return parse(text.lower())
    return text


def _print_matches(counts: dict[str, Any]) -> None:
    for side, count in counts.items():
        share = f", which make up {count['coverage']:.1%} of the text" if count.get("coverage") else ""
        found = f"vectors for {count['matched']:,} of {count['tokens']:,} tokens{share}"
        click.echo(f"{side}: {found}; the other rows start at random", err=True)


def _print_start(record: dict[str, Any]) -> None:
    pairs, width = record["pairs"], record["settings"]["width"]
    click.echo(
        f"Training on {pairs['kept']:,} of {pairs['read']:,} pairs, {width} wide, on {record['device']}", err=True
    )
    _print_matches(record["vectors"])


def _print_validation(entry: dict[str, Any]) -> None:
    from tqdm import tqdm

    line = f"step {entry['step']}: dev perplexity {entry['perplexity']:.2f}, accuracy {entry['accuracy']:.1%}"
    if entry["lexicon"] is not None:
        line += f", lexicon {entry['lexicon']:.1%}"
    if entry["step"]:
        line += f"; {entry['tokens'] / entry['seconds']:,.0f} tokens/s"
    tqdm.write(line, file=sys.stderr)


@click.group()
def command() -> None:
    """Train and run a Transformer that starts from aligned vectors."""


@command.command()
@click.option("--train", "train_files", nargs=2, required=True, metavar="FILE FILE", help="Raw parallel text.")
@click.option("--dev", nargs=2, required=True, metavar="FILE FILE", help="Raw parallel text to validate on.")
@click.option("--out", required=True, metavar="DIR", help="Folder for the model.")
@click.option("--langs", nargs=2, metavar="CODE CODE", help="[default: from the files' names]")
@_embeddings
@click.option("--text", metavar="DIR", help="Prepare text as this `pipeline` folder did.")
@click.option("--codes", metavar="FILE", help="The BPE codes or unigram model of the vectors' text.")
@click.option("--case", type=text_options.CASE, help="Case of the vectors' text.  [default: as the vectors' words]")
@click.option("--truecase-models", nargs=2, metavar="FILE FILE", help="[default: learned from the training text]")
@click.option("-d", "--dictionary", metavar="FILE", help="Pairs on which to log lexicon accuracy.")
@click.option("--preset", "name", type=click.Choice(["default", "thesis"]), default="default")
@click.option(
    "--init", type=click.Choice(["pretrained", "random"]), help="random is the baseline for the same vectors."
)
@click.option("--freeze", is_flag=True, default=None, help="Keep the pre-trained rows as they are.")
@click.option("--joint", type=float, metavar="WEIGHT", help="Keep the two tables aligned while they are tuned.")
@click.option("--swap", type=float, metavar="SHARE", help="Vary the training pairs with similar word pairs; try 0.5.")
@click.option("--steps", type=int, metavar="N", help="Updates.")
@click.option("--width", type=int, metavar="N", help="[default: that of the vectors]")
@click.option("--dropout", type=float)
@click.option("--rate", type=float, help="Highest learning rate.")
@click.option("--batch-tokens", type=int, metavar="N", help="Tokens in a batch.")
@click.option("--accumulate", type=int, metavar="N", help="Batches in an update.")
@click.option("--min-count", type=int, metavar="N", help="Rarer tokens are split further, or unknown.")
@click.option(
    "--set", "changes", multiple=True, metavar="NAME=VALUE", callback=options.assignments, help="Any other setting."
)
@click.option("--overwrite", is_flag=True, help="Replace a run with other data or settings in the folder.")
@options.seed
@options.threads
@_device
@options.encoding
@options.as_json
def train(
    train_files: tuple[str, str],
    embeddings: tuple[str, ...],
    name: str,
    changes: dict[str, str],
    as_json: bool,
    **choices: Any,
) -> None:
    """Train a model on raw parallel text. The same command resumes a killed run."""
    from xlfast import nmt

    typed = {key: choices.pop(key) for key in list(choices) if hasattr(nmt.Settings, key)}
    others = {key.replace("-", "_"): _setting_value(text) for key, text in changes.items()}
    record = nmt.train(
        train_files,
        embeddings=_folder_or_pair(embeddings),
        settings=nmt.preset(name, **text_options.given(typed) | others),
        on_start=_print_start,
        on_validation=_print_validation,
        **choices,
    )
    summary = f"Wrote {click.format_filename(choices['out'])} (weights of step {record['kept_step']})"
    click.echo(json.dumps(record) if as_json else summary)


@command.command()
@click.argument("folder", metavar="MODEL")
@text_options.source
@text_options.out
@click.option("--beam", type=int, default=5, metavar="N", help="Hypotheses kept in the search.")
@options.threads
@_device
@options.encoding
def translate(**choices: Any) -> None:
    """Translate raw text, one line for each line."""
    from xlfast import nmt

    nmt.translate(**choices)


@command.command()
@_embeddings
@click.option("--vocab", "vocabularies", nargs=2, required=True, metavar="FILE FILE", help="Source and target tokens.")
@click.option("--out", required=True, metavar="DIR", help="Folder for the tables and the config lines.")
@click.option("--width", type=int, metavar="N", help="Your model's width, which the vectors must have.")
@click.option("--reverse", is_flag=True, help="Translate from the vectors' target language to their source.")
@options.seed
@options.encoding
def export(embeddings: tuple[str, ...], **choices: Any) -> None:
    """Write embedding tables for your own OpenNMT-py vocabulary, or for another toolkit."""
    from xlfast import nmt

    if not embeddings:
        raise click.UsageError("Missing option '--embeddings'.")
    _print_matches(nmt.export(_folder_or_pair(embeddings), **choices))
    click.echo(f"Wrote {click.format_filename(choices['out'])}")
