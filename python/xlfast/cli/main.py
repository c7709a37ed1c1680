"""The `xlfast` program: finds the command, and turns errors into one line and an exit status."""

import gc
import os
import pkgutil
import signal
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from xlfast import __version__
from xlfast.cli import commands
from xlfast.errors import XlfastError, XlfastWarning
from xlfast.progress import show_progress

BAD_INPUT = 2
INTERRUPTED = 130
CONTEXT_SETTINGS = {"help_option_names": ["-h", "--help"], "show_default": True}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command


@click.group(cls=_Commands, context_settings=CONTEXT_SETTINGS)
@click.version_option(__version__)
def program() -> None:
    """Align embedding spaces across languages, and turn the result into lexicons."""


class _Ended(KeyboardInterrupt):
    """A request to end, which unwinds as Ctrl-C does, so that unfinished files are removed."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


def _end(number: int, _: object) -> None:
    raise _Ended(number)


def _print_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"warning: {message}", err=True)


def _fail(message: str) -> int:
    click.echo(f"error: {message}", err=True)
    return BAD_INPUT


def run(command: click.Command, name: str, arguments: list[str] | None = None) -> int:
    """Run a click command under the conventions shared by all our programs, and return its exit status."""
    with warnings.catch_warnings(), show_progress():
        warnings.simplefilter("always", XlfastWarning)
        warnings.showwarning = _print_warning
        try:
            return command.main(arguments, prog_name=name, standalone_mode=False) or 0
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            return BAD_INPUT
        except click.ClickException as error:
            return _fail(error.format_message())
        except XlfastError as error:
            return _fail(str(error))
        except OSError as error:
            return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except MemoryError:
            return _fail("out of memory")
        except click.Abort as error:
            click.echo("error: interrupted", err=True)
            return getattr(error.__cause__, "status", INTERRUPTED)


def main() -> None:
    # Our own threads run the matrix products; idle BLAS threads would spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup, SIGHUP stays ignored.
            signal.signal(number, _end)
    status = run(program, "xlfast")
    gc.freeze()  # Or Python would search every imported library for garbage on its way out.
    sys.exit(status)
