"""Print how a search ended, whether it finished or was interrupted."""

import json
from collections.abc import Callable

from fsframe.cli import options
from fsframe.jobs.conduct import Interrupted, Manner, Outcome
from fsframe.reports.results import Result
from fsframe.reports.terminal import print_study
from fsframe.reports.text import new_console, print_line


def report_search(work: Callable[[Manner], Outcome], as_json: bool) -> None:
    try:
        with options.stdout_kept_for(as_json):
            result = work(Manner(shows_table=True, in_background=True)).result
    except Interrupted as stop:
        if stop.result is not None:
            _print(stop.result, as_json)
        elif as_json:
            _print(
                {"selected": [], "evaluations": 0, "stopped": "interrupted", "run_dir": stop.run_dir}, as_json
            )
        else:
            print_line(new_console(), "Interrupted before any subset was scored.")
        print_line(new_console(stderr=as_json), f"To go on: {stop.resume_command}", unbroken=True)
        raise
    _print(result, as_json)


def _print(result: Result, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result, indent=2), flush=True)
    else:
        print_study(new_console(), result)
