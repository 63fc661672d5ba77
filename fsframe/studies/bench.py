"""What the searches of one command run with."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from fsframe.evaluation.workers import Workers
from fsframe.registry.hooks import Plugin
from fsframe.search.ledger import Ledger


class Bench(NamedTuple):
    workers: Workers
    observers: Sequence[Plugin] = ()  # Plugins that join every search.
    announce: Callable[[str], None] = lambda _: None  # Called with the name of each phase as it starts.
    ledgers: Callable[[int], Ledger] = lambda _: Ledger()  # From a search's number.

    def from_page(self, first: int) -> "Bench":
        """For searches that are numbered from `first` in the run's journal."""
        return self._replace(ledgers=lambda number: self.ledgers(first + number))
