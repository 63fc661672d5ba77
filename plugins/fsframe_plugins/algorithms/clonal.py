"""The `clonal` algorithm."""

from dataclasses import dataclass

import numpy as np

from fsframe import Masks, Population, Search, hookimpl, param


@dataclass
class Clonal:
    """Immune-clonal selection (Lu, Chen, Wu and Chang)."""

    population: int = param(20, "Antibodies in the first generation", minimum=1, tune=(5, 60))
    elite: int = param(4, "Antibodies kept and cloned each generation", minimum=1, tune=(2, 20))
    beta: float = param(2.0, "Clone multiplier", minimum=0.5, maximum=1000, tune=(0.5, 4.0))
    mutations: int | None = param(
        None, "The most features that a clone gains or loses; auto adapts", minimum=1, tune=(1, 10)
    )
    newcomers: int = param(3, "Fresh antibodies added each generation", minimum=0, tune=(0, 40))

    @hookimpl
    def fsframe_init_population(self, search: Search) -> Masks:
        return search.moves.first(self.population)

    @hookimpl
    def fsframe_select(self, population: Population) -> Population:
        return population.distinct().best(self.elite)

    @hookimpl
    def fsframe_vary(self, search: Search, parents: Population) -> Masks:
        ranks = np.arange(1, len(parents) + 1)
        clones = np.floor(self.beta * len(parents) / ranks + 0.5).astype(int)  # Halves round up.
        return search.moves.add_or_drop(parents.masks.repeat(clones, axis=0), most=self.mutations)

    @hookimpl
    def fsframe_cutoff(self, parents: Population) -> float | None:
        return parents.fitness.min()

    @hookimpl
    def fsframe_suppress(self, search: Search, parents: Population, offspring: Population) -> Masks:
        return np.vstack([(parents + offspring).distinct().masks, search.moves.random(self.newcomers)])


@hookimpl
def fsframe_algorithms() -> dict[str, type]:
    return {"clonal": Clonal}
