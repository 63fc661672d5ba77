"""What a comparison and a tuning run share: their own options, the run folder, progress and Ctrl-C."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

from fsframe.data.table import Table
from fsframe.errors import InputError
from fsframe.evaluation.workers import Workers
from fsframe.jobs import records
from fsframe.jobs.conduct import Interrupted, Manner, in_background
from fsframe.jobs.searching import read_given
from fsframe.registry.hooks import Plugin
from fsframe.reports.progress import Progress
from fsframe.reports.results import Result, describe_table
from fsframe.reports.text import new_console, print_line
from fsframe.runs.folder import Run
from fsframe.runs.options import Options, Request
from fsframe.studies.bench import Bench
from fsframe.studies.forward import shuffling_warnings
from fsframe.studies.lineup import flattened
from fsframe.studies.settings import Plan


@dataclass(frozen=True)
class Sitting:
    """One attempt at a run."""

    run: Run
    manner: Manner
    progress: Progress
    bench: Bench
    started: float

    def read(self, request: Request, plan: Plan) -> Table:
        if not plan.evaluator.trains_model:
            raise InputError(
                f"{plan.evaluator.name} trains no model, so no subset can be scored on unseen rows."
            )
        with self.progress:
            self.progress.announce("Reading")
            table = read_given(request.options, plan.completed(request.roles))
        table = table.warned(shuffling_warnings(table))
        notes = [*plan.for_task(table.data.task).notes, *records.differences(self.run, request)]
        self.manner.show(describe_table(table, notes))
        return table

    def begin(self, reading: records.Reading, plan: Plan, **changes: object) -> list[str]:
        notes = records.begin(self.run, reading, plan, **changes)
        for note in notes if self.manner.shows_table else ():
            print_line(new_console(), note, "dim")
        return notes

    @property
    def footer(self) -> Result:
        return {
            "seconds": round(time.monotonic() - self.started, 3),
            "run_dir": str(self.run.folder.resolve()),
        }


def attend(run: Run, manner: Manner, jobs: int | None, work: Callable[[Sitting], Result]) -> Result:
    progress, workers = (
        Progress(new_console(stderr=True), manner.shows_progress, logs_ends=False),
        Workers(jobs),
    )
    bench = Bench(
        workers, Plugin("progress", progress), progress.announce, partial(run.journal.page, time_limit=None)
    )

    def whole() -> Result:
        with workers:
            return work(Sitting(run, manner, progress, bench, time.monotonic()))

    try:
        return in_background(whole) if manner.in_background else whole()
    except KeyboardInterrupt:
        progress.close()
        workers.abort()
        raise Interrupted(None, run) from None


def request_without(
    options: Options, own: Collection[str], refused: Collection[str], run: Run | None
) -> Request:
    """Of the options that a search takes too. A run that is resumed keeps the parameters that it had."""
    for name in refused:
        if options.get(name) is not None:
            raise InputError(f"--{name} is not for this command. Remove it.")
    request = Request.of({name: value for name, value in options.items() if name not in own})
    if run is None:
        return request
    return replace(request, settings=replace(request.settings, config_params=flattened(run.record["params"])))


def checked_count(value: Any, name: str, default: int) -> int:
    if value is not None and (not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1):
        raise InputError(f'--{name} must be a whole number of 1 or more, not "{value}".')
    return default if value is None else int(value)


def as_source(data: Any) -> Any:
    return Path(data) if isinstance(data, str) else data
