"""The `ga` algorithm."""

from dataclasses import dataclass

import numpy as np

from fsframe import Masks, Population, Search, hookimpl, param


@dataclass
class Genetic:
    """A genetic algorithm: tournaments, uniform crossover, mutation and elitism."""

    population: int = param(30, "Members of each generation", minimum=2, tune=(10, 100))
    tournament: int = param(3, "Members that compete to be each parent", minimum=1, tune=(2, 6))
    mutation: float = param(0.5, "The chance that a child mutates", minimum=0, maximum=1, tune=(0.1, 1.0))
    mutations: int | None = param(
        None, "The most features that a mutation adds or drops; auto adapts", minimum=1, tune=(1, 10)
    )
    elite: int | None = param(
        10, "The best members, which may outlive their generation", minimum=0, tune=(1, 30)
    )

    @hookimpl
    def fsframe_init_population(self, search: Search) -> Masks:
        return search.moves.first(self.population)

    @hookimpl
    def fsframe_select(self, search: Search, population: Population) -> Population:
        entrants = search.rng.integers(len(population), size=(2 * self.population, self.tournament))
        return self.ordered(population)[entrants.min(axis=1)]

    @hookimpl
    def fsframe_vary(self, search: Search, parents: Population) -> Masks:
        mothers = parents.masks[::2]
        children = search.moves.cross(mothers, np.roll(parents.masks, -1, axis=0)[::2])
        mutants = search.rng.random(len(mothers)) < self.mutation
        children[mutants] = search.moves.add_or_drop(children[mutants], most=self.mutations)
        return children

    @hookimpl
    def fsframe_cutoff(self, parents: Population) -> float | None:
        return parents.fitness[np.isfinite(parents.fitness)].min(initial=np.inf)

    @hookimpl
    def fsframe_suppress(self, population: Population, offspring: Population) -> Masks:
        survivors = (self.ordered(population)[: self.elite] + offspring).distinct()
        return self.ordered(survivors).masks[: self.population]

    def ordered(self, population: Population) -> Population:
        """The population, best first."""
        return population.best(len(population))


@hookimpl
def fsframe_algorithms() -> dict[str, type]:
    return {"ga": Genetic}
