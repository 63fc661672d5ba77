"""Live progress: one changing line in a terminal or a notebook, and a line now and then in a log."""

import time
from typing import Any, Literal, Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from fsframe.hookspecs import hookimpl
from fsframe.search.state import Search

LOG_SECONDS = 5.0
NOTEBOOK_SECONDS = 0.25

Logs = Literal["ends", "phases", "no more"]  # What a log gets beside a line now and then.


class Progress:
    """A plugin that shows progress, for a `with` block."""

    def __init__(self, console: Console, is_shown: bool = True, logs: Logs = "ends") -> None:
        self._logs = logs
        self._console, self._is_shown = console, is_shown
        self._phase = "Starting"
        self._search: Search | None = None
        self._logged = time.monotonic()
        self._spinner = Spinner("line" if console.options.ascii_only else "dots", style="cyan")
        self._live = Live(console=console, transient=True, get_renderable=self._render, redirect_stdout=False)
        self._cell: Any = None  # A notebook's line of output.

    def __enter__(self) -> Self:
        if self._is_shown and self._console.is_jupyter:
            from IPython.display import display  # rich would need ipywidgets.

            self._cell = self._cell or display({"text/plain": self._status()}, raw=True, display_id=True)
        elif self._is_shown and self._console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()
        self._update_cell("")

    def close(self) -> None:
        """Stop showing progress for good, although the search may still be running in another thread."""
        self.__exit__()
        self._is_shown = False

    def announce(self, phase: str) -> None:
        is_new = phase.split()[0] != self._phase.split()[0]  # Numbered steps count as one phase.
        self._phase, self._search = phase, None
        self._update_cell(phase)
        if self._logs == "phases" and is_new and self._is_shown and not (self._live.is_started or self._cell):
            self._console.print(phase, soft_wrap=True)

    @hookimpl
    def fsframe_observe(self, search: Search) -> None:
        self._search = search
        is_due = time.monotonic() - self._logged >= (NOTEBOOK_SECONDS if self._cell else LOG_SECONDS)
        if (
            self._is_shown
            and not self._live.is_started
            and (is_due or (search.finished and self._logs == "ends"))
        ):
            self._logged = time.monotonic()
            self._update_cell(self._status())
            if not self._cell:
                self._console.print(self._status(), soft_wrap=True)

    def _update_cell(self, text: str) -> None:
        if self._cell and self._is_shown:
            self._cell.update({"text/plain": text}, raw=True)

    def _render(self) -> Spinner:
        self._spinner.update(text=Text(self._status()))
        return self._spinner

    def _status(self) -> str:
        search = self._search
        if search is None:
            return self._phase
        elapsed = max(time.monotonic() - search.started, 1e-3)
        rate, budget = search.evaluations / elapsed, search.allowance.evaluations
        parts = [f"{search.evaluations}{f'/{budget}' if budget else ''} evaluations"]
        parts.append(f"{rate:.{0 if rate >= 10 else 1}f}/s")
        if not search.finished and (left := _seconds_left(search, elapsed)) is not None:
            parts.append(f"{int(left // 60)}:{int(left % 60):02} left")
        best = search.leaders[:1]
        parts.append(f"best {best.scores[0]:.4f}, size {best.sizes[0]}" if len(best) else "ranking columns")
        return f"{self._phase}: {', '.join(parts)}"


def _seconds_left(search: Search, elapsed: float) -> float | None:
    """Estimated seconds until the nearest limit. A search that stops gaining ends sooner."""
    allowance = search.allowance
    counts = ((search.evaluations, allowance.evaluations), (search.generation, allowance.generations))
    has_pace = search.population is not None  # The guide's steps are far slower than the rest.
    estimates = [elapsed * (limit / done - 1) for done, limit in counts if has_pace and done and limit]
    if allowance.deadline is not None:
        estimates.append(max(0.0, allowance.deadline - time.monotonic()))
    return min(estimates, default=None)
