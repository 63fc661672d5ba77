"""The `rfe` baseline."""

from dataclasses import dataclass

import numpy as np

from fsframe import Array, Masks, Population, Search, hookimpl, param


@dataclass
class RecursiveElimination:
    """Recursive elimination: drop the least important features, refit, and keep the best size."""

    sets_own_length = True

    sizes: int = param(16, "Sizes tried at first, and then around the best one", minimum=2, tune=(4, 40))

    @hookimpl
    def fsframe_init_population(self, search: Search) -> Masks:
        return self._survivors(search, search.limits.smallest, search.limits.largest)

    @hookimpl
    def fsframe_vary(self, search: Search, parents: Population) -> Masks:
        tried = np.unique(parents.sizes)
        best = np.searchsorted(tried, parents.best(1).sizes[0])
        return self._survivors(search, tried[max(best - 1, 0)], tried[min(best + 1, len(tried) - 1)])

    @hookimpl
    def fsframe_suppress(self, population: Population, offspring: Population) -> Masks:
        tried = (population + offspring).distinct()
        return tried.masks if len(tried) > len(population) else tried.masks[:0]

    def _survivors(self, search: Search, smallest: int, largest: int) -> Masks:
        sizes: Array = np.unique(np.geomspace(smallest, largest, self.sizes).round())
        return search.ranks() < sizes[:, np.newaxis]


@hookimpl
def fsframe_algorithms() -> dict[str, type]:
    return {"rfe": RecursiveElimination}
