"""The loop that runs every algorithm."""

from collections.abc import Sequence
from functools import cache

from fsframe.errors import InputError
from fsframe.evaluation.scorer import Scorer
from fsframe.registry.hooks import Plugin
from fsframe.search.gate import Gate
from fsframe.search.history import Generation
from fsframe.search.population import Population
from fsframe.search.stages import StageCalls
from fsframe.search.state import Search
from fsframe.search.stopping import Stagnation, Stop
from fsframe.search.survey import survey
from fsframe.search.winner import choose_winner


class Engine:
    def __init__(self, search: Search, scorer: Scorer, plugins: Sequence[Plugin]) -> None:
        self.stages = StageCalls(search, plugins)
        self._search, self._gate = search, Gate(search, scorer, self.stages)
        self._survey = cache(lambda: survey(self._gate, self._report))
        search.ranks = lambda: self._survey().ranks.copy()

    def run(self, guided: bool) -> Population:
        """Search to the end, and return the winner as a population of one."""
        search = self._search
        if guided:
            search.follow(self._survey())
        self._evolve()
        if not len(search.leaders):
            raise InputError(
                "no subset got both a score and a fitness. Check the evaluator and the affinity."
            )
        return choose_winner(self._gate)

    def _evolve(self) -> None:
        search, hook, assess = self._search, self.stages.hook, self._gate.assess
        stagnation = Stagnation(search.allowance.patience)
        masks = search.leaders.masks if search.finished else hook.fsframe_init_population(search=search)
        while len(masks):
            search.population = population = assess(masks)
            if not search.finished:
                parents = hook.fsframe_select(search=search, population=population)
                offspring = assess(hook.fsframe_vary(search=search, parents=parents))
                if not search.finished:
                    masks = hook.fsframe_suppress(
                        search=search, population=population, parents=parents, offspring=offspring
                    )
            search.generation += 1
            search.stop = search.stop or self._reason_to_stop(stagnation, len(masks))
            search.history.append(
                Generation.of(search.generation, search.evaluations, search.leaders, population)
            )
            self._report()
            if search.finished:
                break

    def _reason_to_stop(self, stagnation: Stagnation, n_next: int) -> Stop | None:
        search = self._search
        if search.generation == search.allowance.generations:
            return Stop.GENERATIONS
        best_fitness = search.leaders.fitness.max(initial=-float("inf"))
        return stagnation.check(best_fitness, search.evaluations) if n_next else Stop.NOTHING_NEW

    def _report(self) -> None:
        self.stages.hook.fsframe_observe(search=self._search)
