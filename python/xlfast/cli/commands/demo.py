import json

import click

from xlfast.cli import options


@click.command()
@click.option("--words", type=click.IntRange(10, 1_000_000), default=5000, help="Words of each side.")
@click.option("--width", type=click.IntRange(2, 4096), default=100, help="Values a word.")
@options.seed
@options.threads
@options.device
@options.as_json
def command(words: int, width: int, seed: int, device: str, as_json: bool) -> None:
    """Align two generated vocabularies whose translations are known, and print the accuracy and time."""
    from xlfast.workflow.demo import run_demo

    result = run_demo(words, width, seed=seed, device=device)
    if as_json:
        click.echo(json.dumps(result))
        return
    click.echo(f"Two generated vocabularies of {words:,} words and width {width}: rotated, shuffled and noisy.")
    click.echo(f"Aligned with no dictionary in {result['seconds']:.1f} s on {result['device']}.")
    click.echo(f"Accuracy: {result['accuracy']:.2%} of words found their true translation first.")
