"""Options that several commands share. Each is a decorator."""

import codecs

import click

from xlfast.backends import MAX_THREADS, resolve_device, using


def _use_threads(context: click.Context, _: click.Parameter, count: int | None) -> None:
    context.with_resource(using(threads=count))


def _check_device(context: click.Context, _: click.Parameter, name: str) -> str:
    if not context.params.get("ray"):  # A cluster's GPUs need not be on this machine.
        resolve_device(name)
    return name


def _check_encoding(_: click.Context, __: click.Parameter, name: str) -> str:
    try:
        codecs.lookup(name)
    except LookupError:
        raise click.BadParameter(f"unknown encoding {name!r}") from None
    return name


def assignments(_: click.Context, __: click.Parameter, items: tuple[str, ...]) -> dict[str, str]:
    if malformed := [item for item in items if "=" not in item]:
        raise click.BadParameter(f"{malformed[0]!r} is not NAME=VALUE")
    return dict(item.split("=", 1) for item in items)


# Holds for the whole command, so the function takes no argument for it.
threads = click.option(
    "--threads",
    type=click.IntRange(1, MAX_THREADS),
    metavar="N",
    callback=_use_threads,
    expose_value=False,
    help="Threads to use.  [default: one for each CPU]",
)
device = click.option("--device", default="auto", callback=_check_device, help="auto, cpu, cuda or cuda:N.")
memory = click.option(
    "--memory", metavar="SIZE", help="Memory to stay within, such as 8G; with --ray, for each worker."
)
ray = click.option(
    "--ray",
    is_flag=False,
    flag_value="local",
    is_eager=True,
    metavar="[ADDRESS]",
    help="Run on Ray: at HOST:PORT, at auto, or with no address on a new local cluster.",
)
work = click.option("--work", metavar="DIR", help="Keep the finished shards here.  [default: beside the output]")
fp16 = click.option("--fp16", is_flag=True, help="Raw vectors are float16, and not float32.")
encoding = click.option("--encoding", default="utf-8", callback=_check_encoding, help="Encoding of the text files.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
seed = click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), metavar="N", default=0, help="Seed of all random draws."
)
