"""The loop that runs every algorithm."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from fsframe.errors import InputError
from fsframe.evaluation.scorer import Scorer
from fsframe.registry import plugin_manager
from fsframe.search import defaults, gate
from fsframe.search.guide import Elimination
from fsframe.search.population import Population
from fsframe.search.state import Search
from fsframe.search.stopping import Stagnation, Stop
from fsframe.search.winner import choose_winner


def run_search(search: Search, scorer: Scorer, plugins: Sequence[object], guided: bool) -> Population:
    """Search to the end, and return the winner as a population of one."""
    hook = plugin_manager([defaults, *plugins]).hook
    assess = partial(gate.assess, search=search, scorer=scorer, hook=hook)
    if guided:
        _consult_guide(search, scorer, hook)
    incumbent = None if search.guide is None else assess(search.guide.subset[np.newaxis])

    stagnation = Stagnation(search.allowance.patience)
    masks = hook.fsframe_init_population(search=search)
    while not search.finished:
        search.population = population = assess(masks)
        if not search.finished:
            parents = hook.fsframe_select(search=search, population=population)
            offspring = assess(hook.fsframe_vary(search=search, parents=parents))
            masks = hook.fsframe_suppress(
                search=search, population=population, parents=parents, offspring=offspring
            )
        search.generation += 1
        if search.generation == search.allowance.generations:
            search.stop = search.stop or Stop.GENERATIONS
        best_fitness = search.leaders.fitness.max(initial=-np.inf)
        search.stop = search.stop or stagnation.check(best_fitness, search.evaluations)
        hook.fsframe_observe(search=search)

    if not len(search.leaders):
        raise InputError("the evaluator gave no subset a score. Try another evaluator.")
    return choose_winner(search, scorer, incumbent)


def _consult_guide(search: Search, scorer: Scorer, hook: Any) -> None:
    budget = search.allowance.evaluations
    most_steps = search.n_features if budget is None else budget // 2  # The other half is the algorithm's.
    if not most_steps or search.limits.n_subsets == 1:
        return
    elimination = Elimination(scorer, search.limits, most_steps)
    for size in elimination.sizes:
        hook.fsframe_observe(search=search)
        elimination.step(size)
        search.evaluations += 1
        if search.allowance.is_overdue:
            break
    search.follow(elimination.conclude())
