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
    follows_guide: bool = False  # Whether the guide's patience replaces this one.

    @property
    def horizon(self) -> "Budget":
        """The budget that schedules plan for. An extension leaves it alone, so replays stay the same."""
        return self.planned or self


class Stagnation:
    """Watches for an end to gains, or to new subsets. An exact one can end a search within a generation."""

    def __init__(self, patience: int | None, least_gain: float = 0.0, is_exact: bool = False) -> None:
        self._patience, self._least_gain = patience, max(least_gain, LEAST_GAIN)
        self._is_exact = is_exact
        self._fitness = -float("inf")
        self._last_gain = self._evaluations = self._stale = 0

    @property
    def limit(self) -> float:
        """The evaluations at which an exact one ends the search, unless there is a gain by then."""
        return self._last_gain + self._patience if self._patience and self._is_exact else float("inf")

    def note(self, fitness: float, evaluations: int) -> None:
        if fitness > self._fitness + self._least_gain:
            self._fitness, self._last_gain = fitness, evaluations

    def after_generation(self, evaluations: int) -> Stop | None:
        self._stale = self._stale + 1 if evaluations == self._evaluations else 0
        self._evaluations = evaluations
        if self._patience and evaluations - self._last_gain >= self._patience:
            return Stop.NO_GAIN
        return Stop.NOTHING_NEW if self._stale >= STALE_GENERATIONS else None
