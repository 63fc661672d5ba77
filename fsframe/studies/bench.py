"""What a series of searches runs with."""

from collections.abc import Callable
from typing import NamedTuple

from fsframe.evaluation.workers import Workers
from fsframe.registry.hooks import Plugin
from fsframe.search.ledger import Ledger


class Bench(NamedTuple):
    workers: Workers
    observer: Plugin  # It joins every search.
    announce: Callable[[str], None]  # It hears each phase begin.
    ledgers: Callable[[int], Ledger]

    def from_page(self, first: int) -> "Bench":
        return self._replace(ledgers=lambda number: self.ledgers(first + number))
