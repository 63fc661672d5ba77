"""Subsets with their scores."""

from dataclasses import dataclass

import numpy as np

from fsframe.arrays import Array, Masks


@dataclass(frozen=True, eq=False)
class Population:
    masks: Masks
    scores: Array  # NaN where the budget or the time ran out first.
    fitness: Array  # What the affinity made of the scores; -inf for a NaN.

    def __len__(self) -> int:
        return len(self.masks)

    def __getitem__(self, members: Array | slice) -> "Population":
        return Population(self.masks[members], self.scores[members], self.fitness[members])

    def __add__(self, other: "Population") -> "Population":
        return Population(
            np.concatenate([self.masks, other.masks]),
            np.concatenate([self.scores, other.scores]),
            np.concatenate([self.fitness, other.fitness]),
        )

    @property
    def sizes(self) -> Array:
        return self.masks.sum(axis=1)

    def best(self, count: int) -> "Population":
        """The fittest, best first. Ties go to fewer features."""
        return self[np.lexsort((self.sizes, -self.fitness))[:count]]

    def distinct(self) -> "Population":
        """The first of each subset that occurs more than once, and all the others."""
        first: dict[bytes, int] = {}
        for member, mask in enumerate(self.masks):
            first.setdefault(mask.tobytes(), member)
        return self[np.fromiter(first.values(), np.intp)]
