"""Steps that `compare` and `tune` share, as commands that run many searches."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from fsframe.commands import run_records
from fsframe.commands.runner import Display, Runner
from fsframe.commands.search import read_given
from fsframe.config.algorithm_choice import flattened
from fsframe.config.options import Options
from fsframe.config.plan import Plan
from fsframe.config.request import Request
from fsframe.data.table import Table
from fsframe.errors import InputError
from fsframe.reports.results import Result, describe_table
from fsframe.runs.folder import Run
from fsframe.validation.forward import shuffling_warnings


def read(request: Request, plan: Plan, run: Run, runner: Runner, display: Display) -> Table:
    """Read the request's data, and show its summary."""
    if not plan.evaluator.trains_model:
        raise InputError(f"{plan.evaluator.name} trains no model, so no subset can be scored on unseen rows.")
    table = runner.read(partial(read_given, request.options, plan.completed(request.roles)))
    table = table.warned(shuffling_warnings(table))
    notes = [*plan.for_task(table.data.task).notes, *run_records.version_notes(run, request)]
    display.show(describe_table(table, notes))
    return table


def request_of(options: Options, command: str, run: Run | None) -> Request:
    """Check the options. A resumed run keeps the plugin parameters that it had."""
    request = Request.of(options, command)
    if run is None:
        return request
    return replace(request, settings=replace(request.settings, config_params=flattened(run.record["params"])))


def execute(work: Callable[[Run, Runner], Result], run: Run, request: Request, display: Display) -> Result:
    runner = Runner(run, display, request.settings.jobs, logs="no more")
    return runner.execute(partial(work, run, runner))
