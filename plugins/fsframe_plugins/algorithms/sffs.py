"""The `sffs` baseline."""

from dataclasses import dataclass, field

import numpy as np

from fsframe import Array, Mask, Masks, Population, Search, hookimpl, param

AFFORDED_STEPS = 20
CANDIDATES_RANGE = (10, 500)


@dataclass
class FloatingForward:
    """Floating forward selection (Pudil, Novovičová and Kittler): add the best, drop what no longer helps."""

    sets_own_length = True

    candidates: int | None = param(None, "Features tried at each step; auto fits the budget", minimum=1)
    _records: dict[int, float] = field(default_factory=dict, init=False)  # The best fitness of each size.
    _is_dropping: bool = field(default=False, init=False)

    @hookimpl
    def fsframe_init_population(self, search: Search) -> Masks:
        required = search.limits.required
        if required.sum() == search.limits.smallest:
            return required[np.newaxis]
        return self._flipped(search, required, ~required, search.moves.promise)

    @hookimpl
    def fsframe_select(self, population: Population) -> Population:
        current = population.best(1)
        size, fitness = int(current.sizes[0]), current.fitness[0]
        self._records[size] = max(fitness, self._records.get(size, fitness))
        return current

    @hookimpl
    def fsframe_vary(self, search: Search, parents: Population) -> Masks:
        mask, size, limits = parents.masks[0], parents.sizes[0], search.limits
        self._is_dropping &= size > limits.smallest
        if self._is_dropping:
            return self._flipped(search, mask, mask & ~limits.required, 1 / search.moves.promise)
        return self._flipped(search, mask, ~mask & (size < limits.largest), search.moves.promise)

    @hookimpl
    def fsframe_suppress(self, parents: Population, offspring: Population) -> Masks:
        best = offspring.best(1)
        if self._is_dropping and not np.any(best.fitness > self._records.get(parents.sizes[0] - 1, -np.inf)):
            self._is_dropping = False
            return parents.masks
        self._is_dropping = True
        return best.masks  # None once the largest size has nothing left to drop.

    def _flipped(self, search: Search, mask: Mask, movable: Mask, odds: Array) -> Masks:
        """Copies of the mask, each with one movable feature changed."""
        budget = search.allowance.horizon.evaluations or np.inf
        count = min(self.candidates or np.clip(budget / AFFORDED_STEPS, *CANDIDATES_RANGE), budget)
        features = np.flatnonzero(movable)[search.moves.draw(odds[movable], int(count))]
        return mask ^ (features[:, np.newaxis] == np.arange(search.n_features))


@hookimpl
def fsframe_algorithms() -> dict[str, type]:
    return {"sffs": FloatingForward}
