"""Command groups whose subcommands stand in for a peer's scripts."""

import pkgutil
from importlib import import_module

import click

from xlfast.errors import XlfastError

# The peers end in an uncaught exception when an input is bad.
_PEER_FAILURE = 1


class DropIns(click.Group):
    """Finds its subcommands in `xlfast.compat.<name>`, and hands each its arguments unparsed.

    The peers use argparse, whose abbreviations and optional values click does not have.
    """

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(import_module(f"xlfast.compat.{self.name}").__path__)
        return sorted(module.name for module in modules if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        script = cmd_name.removesuffix(".py")
        if script not in self.list_commands(ctx):
            return None
        return _Script(script, help=f"Stands in for {script}.py.")


class _Script(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.args = args
        return args

    def invoke(self, ctx: click.Context) -> None:
        assert ctx.parent is not None
        try:
            import_module(f"xlfast.compat.{ctx.parent.command.name}.{self.name}").main(ctx.args)
        except (XlfastError, OSError) as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(_PEER_FAILURE)
