"""An immune network that holds clearly different subsets apart, as opt-aiNet does (de Castro and Timmis).

Each cell of the network is the best subset of its niche. Cells are cloned and mutated, and of two that
are too alike, the weaker is suppressed.
"""

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.explanation.likeness import Likeness
from fsframe.search.population import Population
from fsframe.search.state import Search

CELLS = 6
CLONES = 3
FIRST = 24
MOST_SHARED = 0.6  # Of the smaller subset, so that padding a subset does not make it different.
GROWTH = 1.5  # The largest size, as a multiple of the reference's.
SHARPNESS = 8  # The power of the likeness in the odds of a swap.
UNALIKE_ODDS = 0.05  # Those of a weak member leaving, and of a well-ranked outsider joining.


class Niches:
    """The stages of a search for subsets that differ from the reference and from each other."""

    def __init__(self, reference: Mask, likeness: Likeness) -> None:
        self._reference, self._likeness = reference, likeness

    def fsframe_init_population(self, search: Search) -> Masks:
        return self._apart(search, np.tile(self._reference, (FIRST, 1)))

    def fsframe_select(self, search: Search, population: Population) -> Population:
        return cells if len(cells := self.cells(search, population)) else population

    def fsframe_vary(self, search: Search, parents: Population) -> Masks:
        swapped = [self._swapped(search, mask, mask) for mask in parents.masks.repeat(CLONES - 1, axis=0)]
        newcomers = np.tile(self._reference, (max(1, CELLS - len(parents)), 1))
        return self._apart(search, np.vstack([*swapped, search.moves.add_or_drop(parents.masks), newcomers]))

    def fsframe_cutoff(self, parents: Population) -> float:
        return float(parents.fitness.min())

    def fsframe_suppress(self, search: Search, parents: Population, offspring: Population) -> Masks:
        return self.cells(search, parents + offspring).masks

    def fsframe_choose(self, search: Search) -> Mask:
        return search.leaders.masks[0]

    def cells(self, search: Search, population: Population) -> Population:
        """The best subset of each niche, best first. More features must pay the guide's price."""
        assert search.guide is not None
        merits = population.fitness - search.guide.doubling_price * np.log2(population.sizes)
        is_open = np.isfinite(merits) & (population.sizes <= GROWTH * self._reference.sum())
        is_open &= _are_apart(search, population.masks, self._reference)
        members: list[int] = []
        while is_open.any() and len(members) < CELLS:
            members.append(int(np.where(is_open, merits, -np.inf).argmax()))
            is_open &= _are_apart(search, population.masks, population.masks[members[-1]])
        return population[members]

    def _apart(self, search: Search, masks: Masks) -> Masks:
        """The subsets, with members swapped until they differ enough from the reference."""
        masks = masks.copy()
        for mask in masks:
            for _ in range(mask.sum()):
                if _are_apart(search, mask, self._reference):
                    break
                mask[:] = self._swapped(search, mask, mask & self._reference, self._reference)
        return masks

    def _swapped(self, search: Search, mask: Mask, leavers: Mask, barred: Mask | bool = False) -> Mask:
        """One of the leavers replaced, most likely by an outsider that is much like it."""
        pool, promise = self._likeness.pool, search.moves.promise
        members, is_outside = np.flatnonzero(leavers & ~search.limits.required), ~(mask | barred)[pool]
        if not len(members) or not is_outside.any():
            return mask
        alike = np.array([self._likeness.to(member)[is_outside] for member in members.tolist()]) ** SHARPNESS
        leaver = search.moves.draw(alike.max(axis=1) + UNALIKE_ODDS * _by_order(-promise[members]), 1)[0]
        promised = promise[pool[is_outside]]
        joiner = search.moves.draw(alike[leaver] + UNALIKE_ODDS * promised / promised.sum(), 1)[0]
        swapped = mask.copy()
        swapped[[members[leaver], pool[is_outside][joiner]]] = False, True
        return swapped


def _are_apart(search: Search, masks: Masks, other: Mask) -> Array:
    """Whether each subset clearly differs from the other. Required features are in all, and do not count."""
    own, theirs = masks & ~search.limits.required, other & ~search.limits.required
    smaller = np.minimum(own.sum(axis=-1), theirs.sum())
    return ((own & theirs).sum(axis=-1) <= MOST_SHARED * smaller) & (smaller > 0)


def _by_order(values: Array) -> Array:
    """Odds that rise steeply with the value's place, to 1 for the highest."""
    return ((1 + np.argsort(np.argsort(values, kind="stable"))) / len(values)) ** 3
