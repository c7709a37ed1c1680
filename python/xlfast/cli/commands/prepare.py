import json
from dataclasses import asdict
from typing import Any

import click

from xlfast.cli import options, text_options


def _outputs(sources: tuple[str, ...], outs: tuple[str, ...], langs: tuple[str, ...]) -> list[str]:
    from xlfast.corpus.languages import language_of

    if len(sources) == 1 or len(outs) > 1:
        return list(outs or ["-"])
    if outs in ((), ("-",)):
        raise click.UsageError("parallel texts need --out")
    return [f"{outs[0]}.{code}" for code in map(language_of, sources, langs or [None] * len(sources))]


@click.command()
@click.argument("sources", metavar="[TEXT]...", nargs=-1)
@click.option("--lang", "lang", multiple=True, metavar="CODE", help="One for each text.  [default: from its name]")
@click.option("--langs", nargs=2, metavar="CODE CODE", help="The languages of two texts.")
@click.option(
    "--out",
    "outs",
    multiple=True,
    metavar="FILE",
    help="One for each text, or one PREFIX for PREFIX.fr and PREFIX.en.  [default: standard output]",
)
@click.option("--case", type=text_options.CASE, default="keep", help="Keep case, lower it, or truecase.")
@click.option("--truecase-model", "models", multiple=True, metavar="FILE", help="Apply this model; one for each text.")
@click.option(
    "--save-truecase-model",
    "model_outs",
    multiple=True,
    metavar="FILE",
    help="Learn a model and write it here.  [default with --case true: OUT.truecase]",
)
@click.option("--clean/--no-clean", default=None, help="Drop lines outside the limits.  [default: for parallel texts]")
@click.option("--min-tokens", type=click.IntRange(0), metavar="N", help="[default: 1]")
@click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="[default: 60]")
@click.option("--ratio", type=float, help="Greatest ratio of a pair's lengths.  [default: 9]")
@click.option("--escape", is_flag=True, help="Write & | < > ' \" [ ] as XML escapes, as Moses does.")
@click.option("--split-hyphens", is_flag=True, help="Write a-b as a @-@ b.")
@options.encoding
@options.threads
@options.as_json
def command(
    sources: tuple[str, ...],
    lang: tuple[str, ...],
    langs: tuple[str, str] | None,
    outs: tuple[str, ...],
    models: tuple[str, ...],
    model_outs: tuple[str, ...],
    clean: bool | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Normalise, tokenise, case and clean raw text.

    Several texts are parallel: their lines stay aligned, and are kept or dropped together. `xlfast restore` is the
    inverse.
    """
    from xlfast.corpus.cleaning import Limits
    from xlfast.corpus.preparation import prepare_parallel

    sources = sources or ("-",)
    limits = text_options.given({name: choices.pop(name) for name in ("min_tokens", "max_tokens", "ratio")})
    if limits and clean is False:
        raise click.UsageError("--no-clean would ignore the limits")
    if clean is None:
        clean = len(sources) > 1 or bool(limits)
    paths = _outputs(sources, outs, langs or lang)
    saved: list[str | None] = list(model_outs)
    if choices["case"] == "true" and not models and not saved:
        saved = [None if path == "-" or path.startswith("/dev/") else f"{path}.truecase" for path in paths]
    result = prepare_parallel(
        sources,
        paths,
        langs=langs or lang,
        limits=Limits(**limits) if clean else None,
        truecase_models=models,
        save_truecase_models=saved,
        **choices,
    )
    click.echo(json.dumps(asdict(result)) if as_json else result, err="-" in paths or not as_json)
