"""The `fsframe` command."""

import io
import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from fsframe.cli.plugins import plugins
from fsframe.cli.score import score
from fsframe.cli.search import search
from fsframe.errors import InputError
from fsframe.reports.text import printable

BAD_INPUT = 2

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command()(search)
app.command()(score)
app.command()(plugins)


@app.callback(invoke_without_command=True)
def fsframe(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Which of these columns should my model use? Try `fsframe search` for a demo."""
    if show_version:
        print(f"fsframe {version('fsframe')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


class Terminated(SystemExit):
    """Unwinds, and so cleans up. Unlike a plain exit, it is never taken for a plugin's fault."""


def _terminate(number: int, _: object) -> None:
    raise Terminated(128 + number)


def main(arguments: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name that the terminal cannot show is no reason to fail.
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, _terminate)
    try:
        return app(arguments, prog_name="fsframe", standalone_mode=False) or 0
    except InputError as error:
        message = str(error)
    except typer.TyperException as error:
        message = error.format_message()
    print(f"error: {printable(message)}", file=sys.stderr)
    return BAD_INPUT
