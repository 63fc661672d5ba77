"""Join points into clusters along their links, shortest first."""

from typing import NamedTuple

from fsframe import Array
from fsframe_plugins._shared.jit import inlined, kernel


class Groups(NamedTuple):
    """By point. The sizes and totals count only at the root of a group."""

    parents: Array
    sizes: Array
    totals: Array  # Of the lengths of the links that hold the group together.


@inlined
def _root(parents: Array, point: int) -> int:
    while parents[point] != point:
        parents[point] = parents[parents[point]]
        point = parents[point]
    return point


@kernel
def join(groups: Groups, ends: Array, lengths: Array, least_size: int, stretch: float) -> None:
    """Two groups of `least_size` stay apart if their link is over `stretch` times the mean link of each."""
    parents, sizes, totals = groups
    for link in range(len(lengths)):
        one, other = _root(parents, ends[link, 0]), _root(parents, ends[link, 1])
        if one == other:
            continue
        if min(sizes[one], sizes[other]) >= least_size:
            usual = max(totals[one] / (sizes[one] - 1), totals[other] / (sizes[other] - 1))
            if lengths[link] > stretch * usual:
                continue
        parents[one] = other
        sizes[other] += sizes[one]
        totals[other] += totals[one] + lengths[link]
    for point in range(len(parents)):
        parents[point] = _root(parents, point)
