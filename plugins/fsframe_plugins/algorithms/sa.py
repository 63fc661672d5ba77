"""The `sa` algorithm."""

from dataclasses import dataclass, field

import numpy as np

from fsframe import Masks, Population, Search, hookimpl, param

CANDIDATES = 20  # The chains start from the best of these.
UNLIKELY = 3  # A loss of so many temperatures is accepted once in 20 times.


@dataclass
class Annealing:
    """Simulated annealing (Lin, Lee, Chen and Tseng), with several chains and proposals a step."""

    chains: int = param(3, "States that anneal side by side", minimum=1, tune=(1, 10))
    proposals: int = param(
        4, "Neighbours of each state, of which the best is judged", minimum=1, tune=(1, 16)
    )
    mutations: int | None = param(
        None, "The most features that a neighbour adds or drops; auto adapts", minimum=1, tune=(1, 10)
    )
    heat: float = param(
        0.5, "The first temperature, in typical changes of fitness", minimum=0, tune=(0.1, 3.0)
    )
    cooling: float = param(
        0.02, "The last temperature, as a share of the first", minimum=0, maximum=1, tune=(0.001, 0.5)
    )
    _typical_change: float = field(default=0.0, init=False)

    @hookimpl
    def fsframe_init_population(self, search: Search) -> Masks:
        return search.moves.first(max(CANDIDATES, self.chains))

    @hookimpl
    def fsframe_select(self, population: Population) -> Population:
        return population.best(self.chains)

    @hookimpl
    def fsframe_vary(self, search: Search, parents: Population) -> Masks:
        return search.moves.add_or_drop(parents.masks.repeat(self.proposals, axis=0), most=self.mutations)

    @hookimpl
    def fsframe_cutoff(self, search: Search, parents: Population) -> float | None:
        return parents.fitness.min() - UNLIKELY * self._temperature(search) if self._typical_change else None

    @hookimpl
    def fsframe_suppress(self, search: Search, parents: Population, offspring: Population) -> Masks:
        chains = np.arange(len(offspring)) * len(parents) // max(len(offspring), 1)
        if not self._typical_change:
            changes = np.abs(offspring.fitness - np.nan_to_num(parents.fitness[chains], neginf=np.nan))
            self._typical_change = float(np.mean(changes[np.isfinite(changes)].tolist() or 0))
        temperature = self._temperature(search)
        states = parents.masks.copy()
        for chain in np.unique(chains):
            best = offspring[chains == chain].best(1)
            # The Metropolis rule: a loss is accepted with the chance exp(-loss / temperature).
            if best.fitness[0] >= parents.fitness[chain] - temperature * search.rng.standard_exponential():
                states[chain] = best.masks[0]
        return states

    def _temperature(self, search: Search) -> float:
        return self.heat * self._typical_change * self.cooling**search.progress


@hookimpl
def fsframe_algorithms() -> dict[str, type]:
    return {"sa": Annealing}
