"""Trees as arrays: grow them, join them, check stored ones, and count their votes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsframe import Array
from fsframe_plugins._shared.simd import LANES
from fsframe_plugins.evaluators.forest import kernels
from fsframe_plugins.evaluators.forest.kernels import CELLS, LEAF
from fsframe_plugins.evaluators.forest.layout import Growth, Nodes, RareRows, Rows, Scratch

VOTING_BLOCK = 32_768  # Rows that go down the trees together, few enough to stay in cache.


def grow_trees(
    rows: Rows,
    n_classes: int,
    columns: Array,
    parts: Array,
    seeds: Array,
    growth: Growth,
    targets: Array | None = None,
    rare: RareRows | None = None,
    first_tree: int = 0,
) -> tuple[Nodes, Array]:
    """One tree per seed, and two rows by `columns`: the Gini gain, and the part that could be chance.

    Trees take the grids in turn, so `first_tree` is the number in the whole forest of the first of these.
    """
    part_size = int((rows.starts[parts + 1] - rows.starts[parts]).max())
    n_entries = min(part_size, growth.max_draws) + 1
    capacity = 2 * n_entries * len(seeds)  # Pages that no tree reaches cost no memory.
    nodes = Nodes(
        roots=np.empty(len(seeds), np.int32),
        column=np.empty(capacity, np.int32),
        left_bins=np.empty(capacity, np.uint64),
        child=np.empty(capacity, np.int32),
        shares=np.empty((capacity // (4 if targets is None else 2) + 1, n_classes), np.float32),
    )
    scratch = Scratch(
        random_state=np.empty(1, np.uint64),
        drawn=np.empty(part_size, np.int32),
        entries=np.empty(2 * n_entries, np.uint64),
        deviations=np.empty(n_entries, np.int32),
        candidates=np.zeros(len(columns) + LANES, np.uint32),
        histogram=np.zeros(n_classes * CELLS, np.int32),
        cumulative=np.empty(n_classes * CELLS, np.float32),
        lanes=np.empty(2 * LANES, np.float32),
        present=np.empty(n_classes, np.uint16),
        listed=np.empty(len(rare.rows) if rare else 0, np.uint32),
        visits=np.empty(len(rows.codes) if rare else 0, np.intp),
        marks=np.full((len(rows.labels) if rare else 0, 3), -1, np.int32),
        pending=np.empty((n_entries + 1, 4), np.int64),
        totals=np.empty((n_entries + 1, n_classes), np.int64),
    )
    scratch.candidates[: len(columns)] = columns + first_tree % rows.n_grids * len(rows.codes) // rows.n_grids
    gains = np.zeros((2, len(rows.codes)))
    n, n_mixed = kernels.grow(rows, rare, targets, parts, seeds, growth, nodes, gains, scratch)
    grown = Nodes(nodes.roots, nodes.column[:n], nodes.left_bins[:n], nodes.child[:n], nodes.shares[:n_mixed])
    return grown, gains.reshape(2, rows.n_grids, -1)[:, :, columns].sum(axis=1)


def sum_votes(nodes: Nodes, codes: Array) -> Array:
    """The class shares summed over the trees, by class and then row."""
    n_rows = codes.shape[1]
    votes = np.zeros((nodes.shares.shape[1], n_rows), np.float32)
    rows = np.empty(2 * max(1, min(n_rows, VOTING_BLOCK)), np.uint32)
    kernels.vote(codes, nodes, votes, rows, np.empty((len(nodes.column) + 1, 3), np.int64))
    return votes


def join_trees(batches: Sequence[Nodes]) -> Nodes:
    """Copy batches of trees into one."""
    shifted, n_nodes, n_mixed = [], 0, 0
    for nodes in batches:
        is_mixed = nodes.child >= nodes.shares.shape[1]
        shift = np.where(nodes.column == LEAF, is_mixed * np.int32(n_mixed), np.int32(n_nodes))
        shifted.append(nodes._replace(roots=nodes.roots + n_nodes, child=nodes.child + shift))
        n_nodes += len(nodes.column)
        n_mixed += len(nodes.shares)
    return Nodes(*map(np.concatenate, zip(*shifted, strict=True)))


def stay_in_bounds(nodes: Nodes, n_columns: int, n_classes: int) -> bool:
    """Whether trees read from a file are safe for the kernel, which checks no index."""
    n = len(nodes.column)
    layout = [(array.dtype.name, array.ndim) for array in nodes]
    if layout != [("int32", 1), ("int32", 1), ("uint64", 1), ("int32", 1), ("float32", 2)]:
        return False
    if not len(nodes.left_bins) == len(nodes.child) == n or nodes.shares.shape[1] != n_classes:
        return False
    is_leaf = nodes.column == LEAF
    leaves, children = nodes.child[is_leaf], nodes.child[~is_leaf]
    return bool(
        np.all((nodes.roots >= 0) & (nodes.roots < n))
        and np.all((nodes.column >= LEAF) & (nodes.column < n_columns))
        and np.all((leaves >= 0) & (leaves < sum(nodes.shares.shape)))
        and np.all((children > np.flatnonzero(~is_leaf)) & (children < n - 1))
        and np.bincount(np.concatenate([children, children + 1]), minlength=1).max() <= 1
    )


class TargetScale(NamedTuple):
    """The centre and spread that standardise a regression target, so that it suits float32."""

    centre: float
    spread: float


class VoteCounter:
    """Averages the trees' class shares, or under hard votes gives each part's forest one vote."""

    def __init__(self, n_classes: int, n_rows: int, hard_votes: bool, voter_batches: int = 1) -> None:
        self._total = np.zeros((n_classes, n_rows))
        self._voter = np.zeros_like(self._total) if hard_votes else None
        self._voter_batches = voter_batches
        self._n_batches = 0

    def add(self, votes: Array) -> None:
        if self._voter is None:
            self._total += votes
            return
        self._voter += votes
        self._n_batches += 1
        if self._n_batches % self._voter_batches == 0:
            self._total += self._voter.argmax(axis=0) == np.arange(len(self._total))[:, None]
            self._voter[:] = 0

    def outputs(self, target_scale: TargetScale | None) -> Array:
        """Probabilities by row and then class, or the predicted values in regression."""
        if target_scale is None:
            return (self._total / self._total.sum(axis=0)).T
        return target_scale.centre + target_scale.spread * self._total[1] / self._total.sum(axis=0).round()
