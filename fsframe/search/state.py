"""The state of one search, as plugins see it."""

import time

import numpy as np

from fsframe.search.archive import Archive
from fsframe.search.guide import Guide
from fsframe.search.limits import Limits
from fsframe.search.moves import Moves
from fsframe.search.population import Population
from fsframe.search.stopping import Allowance, Stop


class Search:
    """Plugins read it and draw from `rng`. Only the engine changes it."""

    def __init__(self, limits: Limits, allowance: Allowance, seed: int) -> None:
        self.n_features = len(limits.required)
        self.limits = limits
        self.allowance = allowance
        self.rng = np.random.default_rng([seed, 1])  # Apart from the stream that deals the folds.
        self.archive = Archive()
        self.started = time.monotonic()
        self.evaluations = 0
        self.generation = 0
        self.population: Population | None = None
        # The fittest distinct subsets so far, best first.
        self.leaders = Population(np.zeros((0, self.n_features), bool), np.zeros(0), np.zeros(0))
        self.stop: Stop | None = None
        self.follow(None)

    def follow(self, guide: Guide | None) -> None:
        self.guide = guide
        self.moves = Moves(self.rng, self.limits, self.archive, guide)

    @property
    def finished(self) -> bool:
        return self.stop is not None
