"""The loop that runs every algorithm."""

from collections.abc import Sequence

import numpy as np

from fsframe.errors import InputError
from fsframe.evaluation.scorer import Scorer
from fsframe.registry.hooks import Plugin
from fsframe.search.cache import EvaluationCache
from fsframe.search.constraints import Constraints
from fsframe.search.gate import Gate
from fsframe.search.population import Generation, Population
from fsframe.search.smaller import best_of_size, smallest_within
from fsframe.search.stages import StageCalls
from fsframe.search.state import Search
from fsframe.search.stopping import Budget, Stagnation, Stop


class Engine:
    def __init__(
        self,
        scorer: Scorer,
        limits: Constraints,
        budget: Budget,
        seed: int,
        plugins: Sequence[Plugin],
        cache: EvaluationCache | None = None,
    ) -> None:
        cache = cache or EvaluationCache()
        self.search = Search(scorer, limits, budget, seed, cache.seconds)
        self.stages = StageCalls(self.search, plugins)
        self.gate = self.search.gate = Gate(self.search, scorer, self.stages, cache)

    def run(
        self, guided: bool, abandons: bool = False, size: int | None = None, tolerance: float | None = None
    ) -> Population:
        """Search to the end, and return the winner as a population of one.

        A size or a tolerance changes only which subset wins, so one search can answer for any.
        """
        search = self.search
        if guided:
            search.follow(guide := self.gate.consult_guide())
            if search.allowance.follows_guide and guide.patience is not None:
                least_gain = guide.least_gain / search.unit
                self.gate.stagnation = Stagnation(guide.patience, least_gain, is_exact=True)
                self.gate.check_gain()
        self._evolve(abandons)
        if not len(search.leaders):
            raise InputError(
                "no subset got a finite fitness. Either the evaluator or a plugin's fsframe_affinity "
                "gave only NaN or infinity."
            )
        if size is not None:
            return best_of_size(self.gate, size)
        if tolerance is not None:
            return smallest_within(self.gate, tolerance)
        return self.gate.assess(self.stages.hook.fsframe_choose(search=search)[np.newaxis])

    def close(self) -> None:
        """Break the reference cycle between the search and its gate, which would keep their data alive."""
        self.search.gate = None
        self.search.follow(None)  # Aimed moves hold the gate too.

    def _evolve(self, abandons: bool) -> None:
        search, hook, assess = self.search, self.stages.hook, self.gate.assess
        cutoff = -np.inf
        masks = search.leaders.masks if search.finished else hook.fsframe_init_population(search=search)
        while len(masks):
            search.population = population = assess(masks, cutoff)
            if not search.finished:
                parents = hook.fsframe_select(search=search, population=population)
                proposed = hook.fsframe_vary(search=search, parents=parents)
                cutoff = self.stages.cutoff(parents) if abandons and len(search.leaders) else -np.inf
                offspring = assess(proposed, cutoff)
                if not search.finished:
                    masks = hook.fsframe_suppress(
                        search=search, population=population, parents=parents, offspring=offspring
                    )
            search.generation += 1
            search.stop = search.stop or self._reason_to_stop(len(masks))
            record = Generation.of(search.generation, search.evaluations, search.leaders, population)
            search.history.append(record)
            hook.fsframe_observe(search=search)
            if search.finished:
                break

    def _reason_to_stop(self, n_next: int) -> Stop | None:
        search = self.search
        if search.generation == search.allowance.generations:
            return Stop.GENERATIONS
        if not n_next:
            return Stop.NOTHING_NEW
        self.gate.check_gain()
        return self.gate.stagnation.after_generation(search.evaluations)
