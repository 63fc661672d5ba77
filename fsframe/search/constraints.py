"""The constraints that every subset of a search meets."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from fsframe.arrays import Mask
from fsframe.data.features import Features
from fsframe.errors import InputError, flag, plural

BEYOND_REACH = 10**9  # More subsets than any search will score.


@dataclass(frozen=True, eq=False)
class Constraints:
    features: Features
    required: Mask
    smallest: int
    largest: int

    @classmethod
    def checked(
        cls, features: Features, included: Mask, min_features: int | None, max_features: int | None
    ) -> Self:
        """Constraints from the user's options. `included` flags columns, and each brings its whole group."""
        required = features.holding(included)
        n_features, n_required = len(required), int(required.sum())
        for option, value in ((flag("min_features"), min_features), (flag("max_features"), max_features)):
            if value is not None and value < 1:
                raise InputError(f"{option} must be at least 1, not {value}.")
        smallest, largest = min_features or 1, max_features or n_features
        if smallest > n_features:
            raise InputError(
                f"{flag('min_features')} is {smallest}, but the data has {plural(n_features, 'feature')}. "
                "Lower it."
            )
        if smallest > largest:
            raise InputError(
                f"{flag('min_features')} {smallest} is above {flag('max_features')} {largest}. Change one."
            )
        if n_required > largest:
            raise InputError(
                f"{flag('include')} names {n_required} features, but {flag('max_features')} is {largest}. "
                "Change one."
            )
        return cls(features, required, max(smallest, n_required), min(largest, n_features))

    def clip(self, size: int) -> int:
        return min(max(size, self.smallest), self.largest)

    def allow(self, mask: Mask) -> bool:
        return bool(self.smallest <= mask.sum() <= self.largest and mask[self.required].all())

    @cached_property
    def n_subsets(self) -> int:
        """How many subsets meet the limits, counting no further than BEYOND_REACH."""
        n_required, total = int(self.required.sum()), 0
        for size in range(self.smallest, self.largest + 1):
            total += math.comb(len(self.required) - n_required, size - n_required)
            if total >= BEYOND_REACH:
                return BEYOND_REACH
        return total
