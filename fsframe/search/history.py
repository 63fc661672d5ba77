"""One line of figures for each generation."""

from typing import NamedTuple, Self

import numpy as np

from fsframe.search.population import Population, diversity


class Generation(NamedTuple):
    generation: int
    evaluations: int
    best_fitness: float  # Of the fittest subset so far, as are the next two.
    best_score: float
    best_size: int
    mean_score: float
    mean_size: float
    diversity: float

    @classmethod
    def of(cls, number: int, evaluations: int, leaders: Population, population: Population) -> Self:
        best = np.nan, np.nan, 0
        if len(leaders):
            best = float(leaders.fitness[0]), float(leaders.scores[0]), int(leaders.sizes[0])
        scores = population.scores[~np.isnan(population.scores)]
        mean_score = float(scores.mean()) if len(scores) else np.nan
        return cls(
            number,
            evaluations,
            *best,
            mean_score,
            float(population.sizes.mean()),
            diversity(population.masks),
        )
