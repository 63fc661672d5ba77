"""When a search stops, and the reason it gives."""

from dataclasses import dataclass
from enum import StrEnum

LEAST_GAIN = 0.001
STALE_GENERATIONS = 10


class Stop(StrEnum):
    BUDGET = "budget"
    TIME = "time"
    GENERATIONS = "generations"
    NO_GAIN = "no_gain"
    EXHAUSTED = "exhausted"
    NOTHING_NEW = "nothing_new"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Budget:
    """What one search may spend. None is no limit."""

    evaluations: int | None
    generations: int | None = None
    patience: int | None = None  # Evaluations without a gain.
    deadline: float | None = None  # On the monotonic clock.
    planned: "Budget | None" = None  # What it was before the search was extended.

    @property
    def horizon(self) -> "Budget":
        """The budget that schedules plan for. An extension leaves it alone, so replays stay the same."""
        return self.planned or self


class Stagnation:
    """Watches generations for an end to gains, or to new subsets."""

    def __init__(self, patience: int | None) -> None:
        self._patience = patience
        self._fitness = -float("inf")
        self._last_gain = self._evaluations = self._stale = 0

    def check(self, fitness: float, evaluations: int) -> Stop | None:
        if fitness > self._fitness + LEAST_GAIN:
            self._fitness, self._last_gain = fitness, evaluations
        self._stale = self._stale + 1 if evaluations == self._evaluations else 0
        self._evaluations = evaluations
        if self._patience and evaluations - self._last_gain >= self._patience:
            return Stop.NO_GAIN
        return Stop.NOTHING_NEW if self._stale >= STALE_GENERATIONS else None
