"""Random changes to subsets. They meet the limits, follow the guide, and avoid subsets already scored."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.search.archive import Archive, key
from fsframe.search.guide import Guide
from fsframe.search.limits import Limits

RETRIES = 20
SIZE_SPREAD = 0.25  # Of the logarithm of a guided random subset's size.


class Moves:
    def __init__(
        self, rng: np.random.Generator, limits: Limits, archive: Archive, guide: Guide | None
    ) -> None:
        self._rng, self._limits, self._archive, self._guide = rng, limits, archive, guide
        self._n_features = len(limits.required)
        self._promise = np.ones(self._n_features) if guide is None else guide.promise

    def first(self, count: int) -> Masks:
        """A first population: the guide's subset, if there is one, and random ones."""
        if self._guide is None:
            return self.random(count)
        return np.vstack([self._guide.subset, self.random(count - 1)])

    def random(self, count: int) -> Masks:
        """Subsets of promising features near the guide's size. With no guide, each feature by a coin toss."""
        return self._unseen([self._random] * count)

    def add_or_drop(self, masks: Masks, most: int = 3) -> Masks:
        """Copies that each gain or lose up to `most` features. At a size limit, features are swapped."""
        return self._unseen(partial(self._add_or_drop, mask, most) for mask in masks)

    def repair(self, masks: Masks) -> Masks:
        """Copies that meet the limits. Those that already do are unchanged."""
        repaired = masks | self._limits.required
        sizes = repaired.sum(axis=1)
        for row in np.flatnonzero((sizes < self._limits.smallest) | (sizes > self._limits.largest)):
            repaired[row] = self._within_limits(repaired[row])
        return repaired

    def _random(self) -> Mask:
        required = self._limits.required
        if self._guide is None:
            return self._within_limits((self._rng.random(self._n_features) < 0.5) | required)
        size = round(self._guide.subset.sum() * self._rng.lognormal(sigma=SIZE_SPREAD))
        return self._resized(required, self._limits.clip(size))

    def _add_or_drop(self, mask: Mask, most: int) -> Mask:
        change = int(self._rng.integers(1, most + 1)) * (1 if self._rng.random() < 0.5 else -1)
        changed = self._resized(mask, int(mask.sum()) + change)
        return self._within_limits(changed, keep=changed ^ mask)

    def _within_limits(self, mask: Mask, keep: Mask | None = None) -> Mask:
        size = self._limits.clip(int(mask.sum()))
        if keep is not None:  # Undoing the move itself is the last resort.
            mask = self._resized(mask, size, keep)
        return self._resized(mask, size)

    def _resized(self, mask: Mask, size: int, keep: Mask | None = None) -> Mask:
        """Add promising outsiders or drop weak members, as far as features can move."""
        change = size - int(mask.sum())
        if not change:
            return mask
        fixed = self._limits.required if keep is None else self._limits.required | keep
        movable = np.flatnonzero((mask != (change > 0)) & ~fixed)
        odds = self._promise[movable] if change > 0 else 1 / self._promise[movable]
        resized = mask.copy()
        resized[movable[self._draw(odds, abs(change))]] = change > 0
        return resized

    def _draw(self, odds: Array, count: int) -> Array:
        """Positions drawn without replacement, as the first arrivals of a race."""
        if count >= len(odds):
            return np.arange(len(odds))
        return np.argpartition(self._rng.standard_exponential(len(odds)) / odds, count)[:count]

    def _unseen(self, proposers: Iterable[Callable[[], Mask]]) -> Masks:
        masks, taken = [], set()
        for propose in proposers:
            for _ in range(RETRIES):  # Bounded, since a small space may have nothing new left.
                mask = propose()
                if mask not in self._archive and key(mask) not in taken:
                    break
            masks.append(mask)
            taken.add(key(mask))
        return np.array(masks, dtype=bool).reshape(-1, self._n_features)
