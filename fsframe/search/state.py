"""The state of one search, as plugins see it."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.evaluation.scorer import Evaluation, Scorer
from fsframe.search.archive import Archive
from fsframe.search.constraints import Constraints
from fsframe.search.guide import Guide
from fsframe.search.moves import Moves
from fsframe.search.population import Generation, Population
from fsframe.search.stopping import Budget, Stop

if TYPE_CHECKING:
    from fsframe.search.gate import Gate


class Search:
    """One search. Plugins read it and draw from `rng`, and only the engine changes it."""

    def __init__(
        self, scorer: Scorer, limits: Constraints, budget: Budget, seed: int, spent: float = 0.0
    ) -> None:
        self.gate: Gate | None = None  # Until the search is closed.
        self.data = scorer.data  # Never the rows that validate the result.
        self.unit = scorer.scale.unit  # The change of score that is worth as much as 1 of AUC or R².
        self.perfect_score = scorer.scale.best
        self.folds = scorer.folds
        self.workers = scorer.workers
        self.trains_model = scorer.evaluator.trains_model
        self.is_slow = scorer.evaluator.is_slow
        self.features = limits.features
        self.n_features = len(limits.features)
        self.limits = limits
        self.allowance = budget
        self.rng = np.random.default_rng([seed, 1])  # Apart from the stream that deals the folds.
        self.archive = Archive()
        self.started = time.monotonic() - spent
        self.evaluations = 0
        self.generation = 0
        self.population: Population | None = None
        nobody = Population(np.zeros((0, self.n_features), bool), np.zeros(0), np.zeros(0))
        self.leaders = nobody  # The fittest distinct subsets so far, best first.
        self.front = nobody  # Those that are fitter than every smaller one, smallest first.
        self.history: list[Generation] = []
        self.stop: Stop | None = None
        self.follow(None)

    def follow(self, guide: Guide | None) -> None:
        self.guide = guide
        aim = self._open_gate.aim if guide is not None and self.trains_model else lambda _: None
        self.moves = Moves(self.rng, self.limits, self.archive, guide, aim)

    def ranks(self) -> Array:
        """Each feature's place in the guide's ranking, from 0. With no guide, the first call pays for one."""
        return self._open_gate.consult_guide().ranks.copy()

    def evaluate(self, masks: Any, resample: bool = False) -> list[Evaluation]:
        """Cross-validate subsets, each for one evaluation of the budget, with their importances.

        A subset is a mask, or a mask for each fold. It need not meet the limits. The list is cut short where
        the budget or the time ends. In `fsframe_choose`, subsets that the search has scored are free.
        """
        return self._open_gate.evaluate(np.asarray(masks, bool), resample)

    def remember(self, name: str, work_out: Callable[[], Array]) -> Array:
        """An array that follows from the rows, folds and limits. Replays and rival strategies reuse it."""
        return self._open_gate.cache.outputs(f"remembered {name}", np.zeros((1, 0), bool), work_out)

    def fitness(self, masks: Masks, scores: Array) -> Array:
        """What `fsframe_affinity` gives these subsets at these scores."""
        return self._open_gate.stages.affinity(masks.copy(), scores.copy())

    @property
    def _open_gate(self) -> "Gate":
        assert self.gate is not None, "the search has been closed"
        return self.gate

    @property
    def finished(self) -> bool:
        return self.stop is not None

    @property
    def progress(self) -> float:
        """From 0 to 1, by evaluations or generations. It ignores the clock, so a schedule is repeatable."""
        horizon = self.allowance.horizon
        counts = (self.evaluations, horizon.evaluations), (self.generation, horizon.generations)
        return min(1.0, max((done / limit for done, limit in counts if limit), default=0.0))
