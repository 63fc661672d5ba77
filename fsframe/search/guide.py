"""What a guide gives a search: a ranking of the features, and how many of them are worth keeping."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fsframe.arrays import Array, Mask
from fsframe.search.constraints import Constraints

LEAST_REACH = 5


@dataclass(frozen=True, eq=False)
class Guide:
    ranks: Array  # A number for each feature. The lowest is the best.
    size: int
    doubling_price: float = 0.0  # The score that twice as many features would have to gain.
    # Unless the user set a length, the search stops once so many evaluations have gained no more than that.
    patience: int | None = None
    least_gain: float = 0.0
    head_start: float = 0.0  # The score by which another subset must lead this one, apart from luck.

    def within(self, limits: Constraints) -> Self:
        """This guide with ranks from 0, the required features first, and a size that the limits allow."""
        ranks = np.argsort(np.lexsort((self.ranks, ~limits.required)))
        return replace(self, ranks=ranks, size=limits.clip(int(self.size)))

    @cached_property
    def subset(self) -> Mask:
        return self.ranks < self.size

    @cached_property
    def promise(self) -> Array:
        """The odds of adding each feature. The odds of dropping it are the inverse."""
        return 1 / (1 + (self.ranks / max(self.size, LEAST_REACH)) ** 3)
