"""The `nsga2` algorithm."""

from dataclasses import dataclass

import numpy as np

from fsframe import Array, Masks, Population, Search, hookimpl, param
from fsframe_plugins.algorithms.ga import Genetic


@dataclass
class NSGA2(Genetic):
    """NSGA-II (Deb, Pratap, Agarwal and Meyarivan): the whole trade-off between fitness and size."""

    sets_own_length = True  # It improves the whole front, which goes on after the best score has settled.

    tournament: int = param(2, "Members that compete to be each parent", minimum=1, tune=(2, 6))
    elite: int | None = param(None, "Members that may outlive their generation; auto is all", minimum=0)

    @hookimpl
    def fsframe_init_population(self, search: Search) -> Masks:
        masks = search.moves.first(self.population)
        sizes = np.geomspace(search.limits.smallest, masks.sum(axis=1).max(), self.population)
        return np.vstack([search.front.masks, search.moves.resize(masks, sizes.round().astype(int))])

    def ordered(self, population: Population) -> Population:
        """The population by non-dominated front, and within a front the least crowded first."""
        left = np.lexsort((-population.fitness, population.sizes))
        fronts = []
        while len(left):
            fitness, sizes = population.fitness[left], population.sizes[left]
            record = np.maximum.accumulate(fitness)
            # Ahead are the members that hold the record so far, at the size that set it.
            is_ahead = (fitness == record) & (sizes == sizes[np.searchsorted(record, record)])
            front, left = left[is_ahead], left[~is_ahead]
            room = _crowding_distances(population.fitness[front]) + _crowding_distances(
                np.log(population.sizes[front])
            )
            fronts.append(front[np.argsort(-room, kind="stable")])
        return population[np.concatenate(fronts)] if fronts else population


def _crowding_distances(rising: Array) -> Array:
    """Crowding distances: between each value's neighbours, as a share of the range. Infinite at the ends."""
    gaps = np.full(len(rising), np.inf)
    if len(rising) > 2 and -np.inf < rising[0] < rising[-1]:
        gaps[1:-1] = (rising[2:] - rising[:-2]) / (rising[-1] - rising[0])
    return gaps


@hookimpl
def fsframe_algorithms() -> dict[str, type]:
    return {"nsga2": NSGA2}
