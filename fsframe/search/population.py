"""A population of scored subsets, and the statistics that are recorded for each generation."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.search.archive import key


@dataclass(frozen=True, eq=False)
class Population:
    masks: Masks
    scores: Array  # NaN where the evaluator gave no number, or the budget ran out first.
    fitness: Array  # What the affinity made of the scores; -inf for a NaN.

    def __len__(self) -> int:
        return len(self.masks)

    def __getitem__(self, members: Array | list[int] | slice) -> "Population":
        return Population(self.masks[members], self.scores[members], self.fitness[members])

    def __add__(self, other: "Population") -> "Population":
        return Population(
            np.concatenate([self.masks, other.masks]),
            np.concatenate([self.scores, other.scores]),
            np.concatenate([self.fitness, other.fitness]),
        )

    @property
    def sizes(self) -> Array:
        return count_members(self.masks)

    def best(self, count: int) -> "Population":
        """The fittest, best first. Ties go to fewer features."""
        return self[np.lexsort((self.sizes, -self.fitness))[:count]]

    def distinct(self) -> "Population":
        """The population without repeated subsets."""
        first: dict[bytes, int] = {}
        for member, mask in enumerate(self.masks):
            first.setdefault(key(mask), member)
        return self[np.fromiter(first.values(), np.intp)]

    def front(self) -> "Population":
        """The Pareto front: the members that are fitter than every smaller one, smallest first."""
        rising = self[np.lexsort((-self.fitness, self.sizes))]
        return rising[rising.fitness > np.maximum.accumulate(np.append(-np.inf, rising.fitness))[:-1]]

    def frozen(self) -> "Population":
        """This population, made read-only so that no plugin can change it in place."""
        for array in (self.masks, self.scores, self.fitness):
            array.flags.writeable = False
        return self


def count_members(masks: Masks) -> Array:
    """Each subset's size. On wide ones, it is many times as fast as a sum."""
    return np.bitwise_count(np.packbits(masks, axis=1)).sum(axis=1, dtype=np.intp)


def diversity(masks: Masks) -> float:
    """The share of one member's features that another lacks, over all pairs: 0 for copies, 1 if disjoint."""
    holders, n = masks[:, masks.any(axis=0)].sum(axis=0), len(masks)
    return float(holders @ (n - holders) / (holders.sum() * (n - 1))) if n > 1 else 0.0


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
        mean_size = float(population.sizes.mean())
        return cls(number, evaluations, *best, mean_score, mean_size, diversity(population.masks))
