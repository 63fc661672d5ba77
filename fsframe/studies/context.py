"""The workers, caches and progress reporting that the searches of one command share."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from fsframe.evaluation.parallel.threads import Workers
from fsframe.registry.hooks import Plugin
from fsframe.search.cache import EvaluationCache

WORTH_SAYING = 60  # Seconds.
RECENT_STEPS = 3  # Earlier ones may have been replayed from a stored run, in no time.


class SearchContext(NamedTuple):
    workers: Workers
    observers: Sequence[Plugin] = ()  # Plugins that join every search.
    announce: Callable[[str], None] = lambda _: None  # Called with the name of each phase as it starts.
    caches: Callable[[int], EvaluationCache] = lambda _: EvaluationCache()  # From a search's number.

    def numbered_from(self, first: int) -> "SearchContext":
        """This context for searches that are numbered from `first` in the run's journal."""
        return self._replace(caches=lambda number: self.caches(first + number))


def with_time_left(steps: range) -> Iterator[tuple[int, str]]:
    """Yield each step with a remark on the time left, which is empty if that is under a minute."""
    recent = deque[float](maxlen=RECENT_STEPS)
    for done, step in enumerate(steps):
        left, started = fmean(recent or [0]) * (len(steps) - done), time.monotonic()
        yield step, f" (about {left / 60:,.0f} min to go)" if left >= WORTH_SAYING else ""
        recent.append(time.monotonic() - started)
