"""Live progress: one changing line in a terminal, and a line now and then in a log."""

import time
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from fsframe.hookspecs import hookimpl
from fsframe.search.state import Search

LOG_SECONDS = 5.0


class Progress:
    """A plugin that observes searches. Use it in a `with` block."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._phase = "Starting"
        self._search: Search | None = None
        self._logged = time.monotonic()
        self._spinner = Spinner("line" if console.options.ascii_only else "dots", style="cyan")
        self._live = Live(console=console, transient=True, get_renderable=self._render, redirect_stdout=False)

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def announce(self, phase: str) -> None:
        self._phase, self._search = phase, None

    @hookimpl
    def fsframe_observe(self, search: Search) -> None:
        self._search = search
        is_due = search.finished or time.monotonic() - self._logged >= LOG_SECONDS
        if is_due and not self._console.is_interactive:
            self._logged = time.monotonic()
            self._console.print(self._status(), soft_wrap=True)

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
    """Until the nearest limit. A search that stops gaining ends sooner."""
    allowance = search.allowance
    counts = ((search.evaluations, allowance.evaluations), (search.generation, allowance.generations))
    has_pace = search.population is not None  # The guide's steps are far slower than the rest.
    estimates = [elapsed * (limit / done - 1) for done, limit in counts if has_pace and done and limit]
    if allowance.deadline is not None:
        estimates.append(max(0.0, allowance.deadline - time.monotonic()))
    return min(estimates, default=None)
