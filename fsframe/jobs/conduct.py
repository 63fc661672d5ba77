"""Take one search from its data to its result, with progress, a run folder if it has one, and Ctrl-C."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

import pandas as pd

from fsframe.data.table import Roles, Table
from fsframe.faults import PluginError
from fsframe.jobs.records import Reading, begin
from fsframe.jobs.reporting import publish
from fsframe.registry.hooks import Plugin
from fsframe.reports.details import search_details
from fsframe.reports.progress import Progress
from fsframe.reports.results import Result, describe_study, describe_table
from fsframe.reports.terminal import print_table
from fsframe.reports.text import new_console
from fsframe.runs.folder import HISTORY_FILE, Run
from fsframe.runs.models import model_arrays, save_model
from fsframe.runs.options import as_plain
from fsframe.search.ledger import Ledger
from fsframe.studies.settings import Plan
from fsframe.studies.splits import Splits
from fsframe.studies.study import Job, Study

Answer = TypeVar("Answer")
Reader = Callable[[Roles], Table]


@dataclass(frozen=True)
class Manner:
    shows_progress: bool = True
    shows_table: bool = False
    # In a thread of its own, so that not even another library's compiled code can hold up a signal.
    in_background: bool = False
    shown_warnings: list[str] = field(default_factory=list)  # So that the summary need not repeat them.

    def show(self, table: Result) -> None:
        """What was read, before the work starts."""
        if self.shows_table:
            print_table(new_console(), table)
            self.shown_warnings.extend(table.get("warnings", ()))


class Outcome(NamedTuple):
    study: Study
    result: Result


class Interrupted(KeyboardInterrupt):
    """`result` holds the best so far, unvalidated. It is None if nothing had been scored."""

    def __init__(self, outcome: Outcome | None, run: Run | None) -> None:
        self.outcome, self.result = outcome, outcome.result if outcome else None
        self.run_dir = str(run.folder.resolve()) if run else None
        self.resume_command = run.resume_command if run else None
        super().__init__("the search was interrupted" + f", and is stored in {self.run_dir}" * bool(run))


def conduct(
    plan: Plan,
    roles: Roles,
    read: Reader,
    run: Run | None,
    manner: Manner,
    changes: Mapping[str, object] | None = None,
) -> Outcome:
    """`changes` go into the run's record, once the data is known to be the same."""
    jobs: list[Job] = []
    progress, folder = Progress(new_console(stderr=True), manner.shows_progress), run.folder if run else None

    def work() -> Outcome:
        with progress:
            progress.announce("Reading")
            table = read(plan.completed(roles))
        jobs.append(job := Job(table, plan))
        if run is not None:
            record = {
                **(changes or {}),
                "params": as_plain(job.plan.params),
                "file_widths": table.file_widths,
            }
            job.add_notes(begin(run, reading_of(job), job.plan, **record))
        manner.show(describe_table(job.table, job.plan.notes))
        ledgers = partial(run.journal.page, time_limit=plan.settings.seconds) if run else lambda _: Ledger()
        with progress:
            study = job.run([Plugin("progress", progress)], progress.announce, ledgers)
        result = describe_study(study, folder)
        if run is not None:
            result["model_stored"] = _store_model(run, study)
            history = pd.DataFrame(study.selection.history)
            publish(run, result, search_details(study), {HISTORY_FILE: history})
        return Outcome(study, result)

    try:
        return in_background(work) if manner.in_background else work()
    except KeyboardInterrupt:
        progress.close()
        study = jobs[0].interrupt() if jobs else None
        outcome = Outcome(study, describe_study(study, folder)) if study else None
        raise Interrupted(outcome, run) from None


def reading_of(job: Job) -> Reading:
    def fingerprint_of(tables: Sequence[Table]) -> str:
        return Splits.choose(tables[0], job.plan.settings).fingerprint

    return Reading([job.splits.table], job.splits.fingerprint, fingerprint_of)


def _store_model(run: Run, study: Study) -> bool:
    if study.model is None or not study.plan.evaluator.stores_model:
        return False
    try:
        arrays = model_arrays(study.model)
    except PluginError:
        if study.plan.yardstick.choices.evaluator.adapter is None:
            raise
        return False  # Not every library's model can be stored without a pickle.
    save_model(run.folder, study.model, arrays, study.plan)
    return True


def in_background(work: Callable[[], Answer]) -> Answer:
    future: Future[Answer] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(target=settle, daemon=True)
    thread.start()
    while not future.done():
        thread.join(0.1)  # A signal may reach another thread, and then wakes no one.
    return future.result()
