"""Random changes to subsets. They meet the limits, follow the guide, and avoid subsets already scored."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.search.aim import Odds
from fsframe.search.archive import Archive, key
from fsframe.search.constraints import Constraints
from fsframe.search.guide import Guide
from fsframe.search.population import count_members

STEP_SHARE, STEP_RANGE = 0.25, (2, 20)  # In a large subset, noise would drown a change of one or two.
AIMED_STEP_SHARE = 0.2
DROP_CHANCE_AT_CAP = 0.2  # Where a cap binds, the gains come from swaps.
RETRIES = 5
WANDERING_STEPS = 15
SIZE_SPREAD = 0.25  # Of the logarithm of a guided random subset's size.


class Moves:
    def __init__(
        self,
        rng: np.random.Generator,
        limits: Constraints,
        archive: Archive,
        guide: Guide | None,
        aim: Callable[[Mask], Odds | None] = lambda _: None,
    ) -> None:
        self._aim = aim
        self._rng, self._limits, self._archive, self._guide = rng, limits, archive, guide
        self._n_features = len(limits.required)
        # The odds of adding each feature. The odds of dropping it are the inverse.
        self.promise = np.ones(self._n_features) if guide is None else guide.promise

    def first(self, count: int) -> Masks:
        """A first population: the guide's subset and changes to it, or else random subsets."""
        if self._guide is None:
            return self.random(count)
        return np.vstack([self._guide.subset, self.add_or_drop(np.tile(self._guide.subset, (count - 1, 1)))])

    def random(self, count: int) -> Masks:
        """Subsets of promising features near the guide's size. With no guide, each feature by a coin toss."""
        return self._unseen([self._random] * count)

    def add_or_drop(self, masks: Masks, most: int | None = None) -> Masks:
        """Copies that each gain or lose up to `most` features, by default a quarter of their own.

        At a size limit, features are swapped.
        """
        return self._unseen(partial(self._add_or_drop, mask, most, self._aim(mask)) for mask in masks)

    def cross(self, mothers: Masks, fathers: Masks) -> Masks:
        """Uniform crossover: each child takes each feature from either parent."""
        return self.fresh(np.where(self._rng.random(mothers.shape) < 0.5, mothers, fathers))

    def resize(self, masks: Masks, sizes: Array) -> Masks:
        """Copies that gain promising features or lose weak ones, to reach these sizes."""
        pairs = zip(masks | self._limits.required, map(self._limits.clip, sizes), strict=True)
        return self._unseen(partial(self._resized, mask, size) for mask, size in pairs)

    def fresh(self, masks: Masks) -> Masks:
        """Copies that meet the limits, changed a little where they have been scored before."""
        return self._unseen((mask.copy for mask in self.repair(masks)), retries=1)

    def draw(self, odds: Array, count: int) -> Array:
        """Positions drawn without replacement, as the first arrivals of a race. No odds may be 0."""
        if count >= len(odds):
            return np.arange(len(odds))
        return np.argpartition(self._rng.standard_exponential(len(odds)) / odds, count)[:count]

    def repair(self, masks: Masks) -> Masks:
        """Copies that meet the limits. Those that already do are unchanged."""
        repaired = masks | self._limits.required
        sizes = count_members(repaired)
        for row in np.flatnonzero((sizes < self._limits.smallest) | (sizes > self._limits.largest)):
            repaired[row] = self._within_limits(repaired[row])
        return repaired

    def _random(self) -> Mask:
        required = self._limits.required
        if self._guide is None:
            return self._within_limits((self._rng.random(self._n_features) < 0.5) | required)
        size = round(self._guide.size * self._rng.lognormal(sigma=SIZE_SPREAD))
        return self._resized(required, self._limits.clip(size))

    def _add_or_drop(self, mask: Mask, most: int | None, odds: Odds | None = None) -> Mask:
        size = int(np.count_nonzero(mask))
        if odds is not None:  # Each aimed change is likely to matter, so a few are enough.
            most = most or min(math.ceil(size * AIMED_STEP_SHARE), STEP_RANGE[1])
        most = most or min(max(math.ceil(size * STEP_SHARE), STEP_RANGE[0]), STEP_RANGE[1])
        drop_chance = DROP_CHANCE_AT_CAP if size == self._limits.largest < self._n_features else 0.5
        change = int(self._rng.integers(1, most + 1)) * (-1 if self._rng.random() < drop_chance else 1)
        changed = self._resized(mask, size + change, odds=odds)
        return self._within_limits(changed, changed ^ mask, odds)

    def _within_limits(self, mask: Mask, keep: Mask | None = None, odds: Odds | None = None) -> Mask:
        size = self._limits.clip(int(np.count_nonzero(mask)))
        if keep is not None:  # Undoing the move itself is the last resort.
            mask = self._resized(mask, size, keep, odds)
        return self._resized(mask, size)

    def _resized(self, mask: Mask, size: int, keep: Mask | None = None, odds: Odds | None = None) -> Mask:
        """Add promising outsiders or drop weak members, as far as features can move."""
        change = size - int(np.count_nonzero(mask))
        if not change:
            return mask
        fixed = self._limits.required if keep is None else self._limits.required | keep
        movable = np.flatnonzero((mask != (change > 0)) & ~fixed)
        if odds is None:
            chances = self.promise[movable] if change > 0 else 1 / self.promise[movable]
        else:
            chances = (odds.add if change > 0 else odds.drop)[movable]
        resized = mask.copy()
        resized[movable[self.draw(chances, abs(change))]] = change > 0
        return resized

    def _unseen(self, proposers: Iterable[Callable[[], Mask]], retries: int = RETRIES) -> Masks:
        """A subset from each proposer. If retries give only known ones, the last is mutated until new."""
        masks, taken = [], set()
        for propose in proposers:
            mask = propose()
            for attempt in range(1, retries + WANDERING_STEPS):  # A small space may have nothing new left.
                if mask not in self._archive and key(mask) not in taken:
                    break
                mask = propose() if attempt < retries else self._add_or_drop(mask, 1)
            masks.append(mask)
            taken.add(key(mask))
        return np.array(masks, dtype=bool).reshape(-1, self._n_features)
