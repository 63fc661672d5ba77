"""Run a command's work and print what came of it: a summary, JSON or a table of rows."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rich.console import Console
from typer import Context

from fsframe.cli import options
from fsframe.commands.predict import OutputRows, write_table
from fsframe.commands.runner import Display, Interrupted
from fsframe.config.options import Options
from fsframe.reports.console import new_console, print_line, print_warnings
from fsframe.reports.results import Result
from fsframe.reports.terminal import print_result
from fsframe.runs.data_paths import merge_with_config


def start(context: Context, job: Callable[[Options, Display], Result]) -> None:
    """Run a command with the options that were typed, filled in from any config file."""
    given = options.given(context)
    config = given.pop("config", None)
    merged = merge_with_config(config, given)
    as_json = bool(merged.pop("json", False))
    run_and_print(partial(job, merged), as_json)


def run_and_print(work: Callable[[Display], Result], as_json: bool) -> None:
    """Do the work and print its result, or after Ctrl-C the best so far and how to resume."""
    display = Display(shows_table=True, in_background=True)
    try:
        with options.protect_stdout(as_json):
            result = work(display)
    except Interrupted as stop:
        if stop.result is not None:
            _print(stop.result, as_json)
        elif as_json:
            empty = {"selected": [], "evaluations": 0, "stopped": "interrupted", "run_dir": stop.run_dir}
            _print(empty, as_json)
        else:
            print_line(new_console(), "Interrupted before there was a result.")
        print_line(new_console(stderr=as_json), f"To go on: {stop.resume_command}", unbroken=True)
        raise
    # Validation can add warnings. A comparison's are all shown with its tables.
    if result["command"] == "search":
        late = [each for each in result.get("warnings", ()) if each not in display.shown_warnings]
        print_warnings(new_console(stderr=as_json), late)
    _print(result, as_json)


def _print(result: Result, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result, indent=2), flush=True)
    else:
        print_result(new_console(), result)


def write_output(
    output: OutputRows, out: Path | None, as_json: bool, summarise: Callable[[Console, Result], None]
) -> None:
    """Write the rows and their summary, so that standard output holds only one of them."""
    if out is not None or not as_json:
        write_table(output, out)
    if as_json:
        place = {"out": str(out.resolve())} if out else {"rows": output.frame.to_dict("list")}
        print(json.dumps(output.result | place, indent=2))
        return
    console = new_console(stderr=out is None)
    summarise(console, output.result)
    if out is not None:
        print_line(console, f"Saved in {out}", unbroken=True)
