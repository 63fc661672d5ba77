"""The `fsframe` command."""

import errno
import gc
import io
import os
import signal
import sys
import threading
from importlib.metadata import version
from typing import Annotated

import typer

from fsframe.cli import commands
from fsframe.errors import InputError
from fsframe.evaluation.suppress_output import reserve_stdout
from fsframe.reports.console import printable

BAD_INPUT = 2
OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
YOUNG_OBJECTS = 50_000  # Between collections. At Python's 700, imports set off a great many.
GRACE_SECONDS = 0.3  # After a signal, for work that is still running to end in good order.

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (
    commands.search,
    commands.explain,
    commands.take,
    commands.resume,
    commands.predict,
    commands.transform,
    commands.score,
    commands.compare,
    commands.tune,
    commands.report,
    commands.plugins,
):
    app.command()(command)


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


def main(arguments: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name that the terminal cannot show is no reason to fail.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = app(arguments, prog_name="fsframe", standalone_mode=False) or 0
        sys.stdout.flush()
        return code
    except InputError as error:
        message = str(error)
    except typer.TyperException as error:
        message = error.format_message()
    except OSError as error:
        if error.errno not in OUT_OF_ROOM:
            raise
        message = f"{error.filename or 'standard output'} cannot be written: {error.strerror}."
        # Discard what is buffered, or Python would try to write it again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    print(f"error: {printable(message)}", file=sys.stderr)
    return BAD_INPUT


def run() -> None:
    """The console script's entry point: run `main`, with SIGTERM treated like Ctrl-C."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt
        if len(received) > 2:  # Tools such as uv pass a signal on, so the second may be an echo.
            os._exit(128 + number)

    gc.set_threshold(YOUNG_OBJECTS)
    if "--json" in sys.argv:
        reserve_stdout()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    try:
        code = main()
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    if received and code:
        code = 128 + received[0]
        sys.stdout.flush()
        timer = threading.Timer(GRACE_SECONDS, os._exit, [code])
        timer.daemon = True
        timer.start()
    gc.freeze()  # A last collection would only delay the exit.
    sys.exit(code)
