"""The `aco` algorithm."""

import math
from dataclasses import dataclass, field

import numpy as np

from fsframe import Array, Mask, Masks, Population, Search, hookimpl, param
from fsframe_plugins.algorithms.aco.information import LocalImportance

SIZE_SPREAD = 0.15
LEAST_TRAIL = 0.1  # Without a floor, a feature that no good subset holds would never be tried again.
MOST_CHOSEN = 5  # An ant inherits all but this many of its features,
LEAST_INHERITED = 0.65  # and at least this share of them.
HOLDER_POWER = 3.0  # The odds of inheriting a feature are its holders among the best, to this power.
WALK_ODDS = 1_000_000  # The most odds that an ant computes. Beyond that, it adds several features a step.


@dataclass
class AntColony:
    """Ant colony optimisation (Al-Ani): pheromone trails and mutual information build each subset."""

    ants: int = param(30, "Subsets built in each generation", minimum=1, tune=(10, 60))
    elite: int = param(
        10, "The best subsets, which ants copy from and which lay trails", minimum=1, tune=(3, 20)
    )
    persistence: float = param(
        0.75, "The share of a trail that remains", minimum=0, maximum=1, tune=(0.3, 0.95)
    )
    trail_power: float = param(1.0, "The weight of the trails", minimum=0, maximum=10, tune=(0.0, 3.0))
    information_power: float = param(
        1.0, "The weight of mutual information", minimum=0, maximum=10, tune=(0.0, 3.0)
    )
    _trails: Array | float = field(default=1.0, init=False)
    _importance: LocalImportance | None = field(default=None, init=False)

    @hookimpl
    def fsframe_init_population(self, search: Search) -> Masks:
        return search.moves.first(self.ants)

    @hookimpl
    def fsframe_select(self, population: Population) -> Population:
        return population.distinct().best(self.elite)

    @hookimpl
    def fsframe_vary(self, search: Search, parents: Population) -> Masks:
        # The paper fixes the size. Here each ant takes one near a parent's, so the size evolves too.
        sizes = search.rng.choice(parents.sizes, self.ants)
        sizes += search.rng.normal(scale=np.maximum(sizes * SIZE_SPREAD, 1)).round().astype(int)
        holders = parents.masks.sum(axis=0)
        masks = [self._walk(search, holders, search.limits.clip(size)) for size in sizes]
        return search.moves.fresh(np.array(masks))

    @hookimpl
    def fsframe_cutoff(self, parents: Population) -> float | None:
        return parents.fitness.min()

    @hookimpl
    def fsframe_suppress(self, parents: Population, offspring: Population) -> Masks:
        best = (parents + offspring).distinct().best(self.elite)
        laying = best[np.isfinite(best.fitness)]
        leads = laying.fitness - laying.fitness.min(initial=np.inf)
        deposits = leads / leads[0] if leads.any() else np.ones(len(leads))
        self._trails = np.maximum(self.persistence * self._trails + deposits @ laying.masks, LEAST_TRAIL)
        return best.masks

    def _walk(self, search: Search, holders: Array, size: int) -> Mask:
        """Build one ant's subset: most from the best subsets, the rest by trail and local importance."""
        self._importance = self._importance or LocalImportance(search)
        mask = search.limits.required.copy()
        pool = np.flatnonzero(holders * ~mask)
        inherited = max(size - MOST_CHOSEN, round(LEAST_INHERITED * size)) - mask.sum()
        mask[pool[search.moves.draw(holders[pool] ** HOLDER_POWER, max(inherited, 0))]] = True
        appeal = self._trails**self.trail_power * search.moves.promise
        stride = max(1, math.ceil((size - mask.sum()) * len(mask) / WALK_ODDS))
        while (missing := size - int(np.count_nonzero(mask))) > 0:
            odds = appeal * self._importance.given(mask) ** self.information_power
            mask[np.flatnonzero(~mask)[search.moves.draw(odds[~mask], min(stride, missing))]] = True
        return mask


@hookimpl
def fsframe_algorithms() -> dict[str, type]:
    return {"aco": AntColony}
