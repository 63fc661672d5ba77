"""What the searches of one command run with."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from fsframe.evaluation.parallel.threads import Workers
from fsframe.registry.hooks import Plugin
from fsframe.search.cache import EvaluationCache


class SearchContext(NamedTuple):
    workers: Workers
    observers: Sequence[Plugin] = ()  # Plugins that join every search.
    announce: Callable[[str], None] = lambda _: None  # Called with the name of each phase as it starts.
    caches: Callable[[int], EvaluationCache] = lambda _: EvaluationCache()  # From a search's number.

    def from_page(self, first: int) -> "SearchContext":
        """For searches that are numbered from `first` in the run's journal."""
        return self._replace(caches=lambda number: self.caches(first + number))
