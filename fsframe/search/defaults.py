"""The stages that run where no plugin has its own. Together they make a plain hill climber."""

from fsframe.arrays import Array, Mask, Masks
from fsframe.hookspecs import hookimpl
from fsframe.search.population import Population
from fsframe.search.state import Search

POPULATION = 20


@hookimpl
def fsframe_choose(search: Search) -> Mask:
    return search.leaders.best(1).masks[0]


@hookimpl
def fsframe_init_population(search: Search) -> Masks:
    return search.moves.first(POPULATION)


@hookimpl
def fsframe_affinity(scores: Array) -> Array:
    return scores


@hookimpl
def fsframe_select(population: Population) -> Population:
    return population


@hookimpl
def fsframe_vary(search: Search, parents: Population) -> Masks:
    return search.moves.add_or_drop(parents.masks)


@hookimpl
def fsframe_suppress(population: Population, offspring: Population) -> Masks:
    return (population + offspring).distinct().best(len(population)).masks
