"""Choose from a finished search by size, or by the score that the user is willing to give up."""

from bisect import bisect_left

import numpy as np

from fsframe.errors import InputError, plural
from fsframe.search.gate import Gate
from fsframe.search.population import Population


def best_of_size(gate: Gate, size: int) -> Population:
    """The fittest subset of at most that many features."""
    _add_to_front(gate, size)
    front = gate.search.front
    if front.sizes[0] > size:
        raise InputError(
            f"the smallest subset that the search scored has {plural(front.sizes[0], 'feature')}. "
            "Take that many, or more."
        )
    return front[front.sizes <= size][-1:]


def smallest_within(gate: Gate, tolerance: float) -> Population:
    """The smallest subset whose fitness is within the tolerance of the best."""
    search = gate.search

    def smallest() -> Population:
        return search.front[search.front.fitness >= search.front.fitness[-1] - tolerance][:1]

    def suffices(size: int) -> bool:
        _add_to_front(gate, size)
        return bool(smallest().sizes[0] <= size)

    # A short search leaves gaps in the front, so the guide's ranking is bisected for a smaller one.
    bisect_left(range(search.limits.smallest, smallest().sizes[0]), True, key=suffices)
    return smallest()


def _add_to_front(gate: Gate, size: int) -> None:
    """Score the guide's best features outside the budget, if there is a guide."""
    search = gate.search
    if search.guide is None:
        return
    masks = (search.guide.ranks < search.limits.clip(size))[np.newaxis]
    scores = search.archive.scores(masks)
    if np.isnan(scores[0]):
        columns = search.features.to_columns(masks)
        scores = gate.cache.outputs("front", columns, lambda: np.fromiter(gate.scorer.scores(columns), float))
    if not np.isnan(scores[0]):
        search.front = (search.front + Population(masks, scores, search.fitness(masks, scores))).front()
