"""The `random` baseline."""

from dataclasses import dataclass

from fsframe import Masks, Population, Search, hookimpl, param


@dataclass
class RandomSearch:
    """Random subsets that learn nothing from earlier scores: the baseline for any strategy."""

    batch: int = param(40, "Subsets drawn in each generation", minimum=1)

    @hookimpl
    def fsframe_init_population(self, search: Search) -> Masks:
        return search.moves.first(self.batch)

    @hookimpl
    def fsframe_vary(self, search: Search) -> Masks:
        return search.moves.random(self.batch)

    @hookimpl
    def fsframe_cutoff(self, search: Search) -> float:
        return search.leaders.fitness[0]

    @hookimpl
    def fsframe_suppress(self, offspring: Population) -> Masks:
        return offspring.masks


@hookimpl
def fsframe_algorithms() -> dict[str, type]:
    return {"random": RandomSearch}
