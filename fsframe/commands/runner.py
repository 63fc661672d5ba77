"""Run a command's work with its progress line, its run folder and Ctrl-C."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from fsframe.data.table import Table
from fsframe.evaluation.parallel.threads import Workers
from fsframe.registry.hooks import Plugin
from fsframe.reports.console import new_console, print_line
from fsframe.reports.progress import Logs, Progress
from fsframe.reports.results import Result
from fsframe.reports.terminal import print_data_summary
from fsframe.runs.folder import Run
from fsframe.search.cache import EvaluationCache
from fsframe.studies.context import SearchContext
from fsframe.studies.search import Study

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Display:
    """What a command shows while it works."""

    shows_progress: bool = True
    shows_table: bool = False
    # In a thread of its own, so that not even another library's compiled code can hold up a signal.
    in_background: bool = False
    shown_warnings: list[str] = field(default_factory=list)  # So that the summary need not repeat them.

    def show(self, table: Result) -> None:
        """Print the summary of the data, before the work starts."""
        if self.shows_table:
            print_data_summary(new_console(), table)
            self.shown_warnings.extend(table.get("warnings", ()))

    def show_notes(self, notes: list[str]) -> None:
        if self.shows_table:
            for note in notes:
                print_line(new_console(), note, "dim")


class Outcome(NamedTuple):
    study: Study
    result: Result


class Interrupted(KeyboardInterrupt):
    """Raised on Ctrl-C. `result` holds the best so far, unvalidated, or None if nothing had been scored."""

    def __init__(self, outcome: Outcome | None, run: Run | None) -> None:
        self.outcome, self.result = outcome, outcome.result if outcome else None
        self.run_dir = str(run.folder.resolve()) if run else None
        self.resume_command = run.resume_command if run else None
        stored = f", and is stored in {self.run_dir}" if run else ""
        super().__init__(f"the search was interrupted{stored}")


class Runner:
    """Holds the workers and the progress line of one search, comparison or tuning run."""

    def __init__(
        self,
        run: Run | None,
        display: Display,
        jobs: int | None,
        seconds: float | None = None,
        logs: Logs = "ends",
    ) -> None:
        """`seconds` is the time limit, which the run's journal records."""
        self._run, self._display, self._started = run, display, time.monotonic()
        self._progress = Progress(new_console(stderr=True), display.shows_progress, logs)
        self._context = SearchContext(
            Workers(jobs),
            [Plugin("progress", self._progress)],
            self._progress.announce,
            lambda search: run.journal.cache_for(search, seconds) if run else EvaluationCache(),
        )

    def execute(
        self, work: Callable[[], Answer], best_so_far: Callable[[], Outcome | None] = lambda: None
    ) -> Answer:
        """Do the work. On Ctrl-C, stop the workers and raise `Interrupted` with the best so far."""
        try:
            return _in_background(work) if self._display.in_background else work()
        except KeyboardInterrupt:
            self._progress.close()
            self._context.workers.abort()
            raise Interrupted(best_so_far(), self._run) from None

    def read(self, reader: Callable[[], Table]) -> Table:
        with self._progress:
            self._progress.announce("Reading")
            return reader()

    @contextmanager
    def searching(self) -> Iterator[SearchContext]:
        """Start the workers. Call it after reading, so that the thread limit covers what that loaded."""
        with self._progress, self._context.workers:
            yield self._context

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self._started, 3)


def _in_background(work: Callable[[], Answer]) -> Answer:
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
