"""Make the guide, within a search's allowance: one elimination for the size, and one for the ranking."""

from collections.abc import Callable, Iterator

import numpy as np

from fsframe.arrays import Mask
from fsframe.search.elimination import Elimination, Step, falling_sizes
from fsframe.search.gate import Gate
from fsframe.search.guide import Guide, Sizing

SECOND_START = 40  # The second elimination starts from at least this many features,
SECOND_MARGIN = 3  # and from this many times the chosen size.


def survey(gate: Gate, report: Callable[[], None]) -> tuple[Guide, list[Mask]]:
    """The guide, and the subsets that it scored on the way."""
    search, limits, n_features = gate.search, gate.search.limits, gate.search.n_features
    budget = search.allowance.horizon.evaluations
    spare = 4 * n_features if budget is None else budget - search.evaluations
    elimination = Elimination(gate.scorer, limits, gate.ledger)

    def steps(sizes: list[int]) -> Iterator[Step]:
        """Take each step, and give those that have a score."""
        for size in sizes if limits.n_subsets > 1 else ():
            report()
            step = elimination.step(size)
            gate.count_evaluation()
            if not np.isnan(step.score):
                yield step
            if gate.is_overdue:
                return

    curve = []
    for step in steps(falling_sizes(limits, spare // 2, n_features, limits.largest)):
        curve.append(step)
        search.shortlist = elimination.ranks < limits.clip(max(curve[::-1], key=lambda each: each.score).size)
    sizing = Sizing.choose(curve, gate.scorer, limits.largest) if curve else Sizing(limits.largest)

    elimination.join_folds()
    start, scored = min(n_features, max(SECOND_START, SECOND_MARGIN * sizing.size)), []
    most_steps = 0 if gate.is_overdue else spare // 4
    for step in steps(falling_sizes(limits, most_steps, start, sizing.size)):
        if step.size <= limits.largest:
            search.archive.add(step.held[0], step.score)
            scored.append(step.held[0])
    return Guide(elimination.ranks, sizing), scored
