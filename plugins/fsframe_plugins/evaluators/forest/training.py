"""Bin and undersample the training rows once, and then grow forests on any subset of the columns."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from fsframe import Array, Dataset, InputError, Workers
from fsframe_plugins.evaluators.forest.binning import learn_bins
from fsframe_plugins.evaluators.forest.kernels import MAX_CLASSES, MAX_DRAWS
from fsframe_plugins.evaluators.forest.layout import Growth, Nodes, RareRows, Rows
from fsframe_plugins.evaluators.forest.trees import TargetScale, grow_trees

BATCH_ROWS = 100_000  # Rows times trees in one kernel call: some milliseconds of work.
REGRESSION_TRIES = 128  # A regression tree cuts by the best of all columns, up to this many.
# The fewest draws in a node that is split. Regression has Breiman's: on binned columns, less overfits.
LEAST_SPLIT, REGRESSION_SPLIT, LIGHT_SPLIT = 2, 5, 8
LIGHT_CLASS_DRAWS = 150

Result = TypeVar("Result")
RARE_SHARE = 1 / 16  # Of the rows.
LEAST_COLUMNS = 0.5  # Of all. With fewer, keeping track of each row's node would not pay.
GLANCES = 5
BLOCK_CELLS = 2**20


@dataclass(frozen=True)
class ForestSettings:
    """How large the forests are, and how they vote."""

    trees: int | None  # In each part's forest; None shares `total_trees` between the parts.
    total_trees: int
    tree_rows: int | None
    hard_votes: bool = False
    undersamples: bool = True
    tried_share: float | None = None  # Of the columns, at each node.
    is_light: bool = False  # Whether trees draw fewer rows and have larger leaves.


class Training:
    """Training rows that are binned and cut into parts, with a seed for each tree."""

    def __init__(
        self, data: Dataset, rows: Array, settings: ForestSettings, seed: np.random.SeedSequence
    ) -> None:
        self.n_classes, self._tried_share = len(data.classes) or 2, settings.tried_share
        if self.n_classes > MAX_CLASSES:
            raise InputError(f"the forest takes at most {MAX_CLASSES} classes, not {self.n_classes}.")
        rng = np.random.default_rng(seed)
        rows = rng.permutation(rows[data.row_weights[rows] > 0])
        labels = data.labels[rows].astype(np.uint8) if data.classes else np.zeros(len(rows), np.uint8)
        # Sorted by class, a part is a few unbroken runs of rows, which stay in cache.
        self.rows, labels = rows[np.argsort(labels, kind="stable")], np.sort(labels, kind="stable")
        self.target_scale, self._targets = None, None
        if not data.classes:
            targets = data.labels[self.rows]
            self.target_scale = TargetScale(float(np.median(targets)), float(targets.std()) or 1.0)
            self._targets = (targets - self.target_scale.centre) / self.target_scale.spread
        parts = balanced_parts(labels) if settings.undersamples else [np.arange(len(labels))]
        # Sharing the trees must not multiply them, or a rarer class would cost more without limit.
        self.parts = parts[: None if settings.trees else settings.total_trees]
        self.bins, codes = learn_bins(data, self.rows)
        self._binned = Rows(
            codes,
            labels,
            members=np.concatenate(self.parts).astype(np.uint32),
            starts=np.cumsum([0, *map(len, self.parts)]),
            odds=np.zeros(0) if data.weights is None else _odds(data.weights[self.rows], self.parts),
            n_grids=len(self.bins.cuts),
        )
        self._rare = find_rare(codes)
        self._max_draws = min(settings.tree_rows or MAX_DRAWS, MAX_DRAWS)
        self._least_split = LEAST_SPLIT if data.classes else REGRESSION_SPLIT
        if settings.is_light:
            self._max_draws, self._least_split = light_growth(labels[self.parts[0]], self._max_draws)
        self.trees = settings.trees or math.ceil(settings.total_trees / len(self.parts))
        self._tree_parts = np.repeat(np.arange(len(self.parts)), self.trees)
        self._seeds = rng.integers(2**64, size=len(self._tree_parts), dtype=np.uint64)

        # A voter is one part's forest under hard votes, and otherwise all the trees together.
        self.voter_trees = self.trees if settings.hard_votes else len(self._seeds)
        n_batches = math.ceil(self.voter_trees * min(len(self.parts[0]), self._max_draws) / BATCH_ROWS)
        voters = np.arange(len(self._seeds)).reshape(-1, self.voter_trees)
        self.voter_batches = min(n_batches, self.voter_trees)
        self._batches = [batch for voter in voters for batch in np.array_split(voter, self.voter_batches)]

    def grow(
        self, columns: Array, use: Callable[[Nodes], Result], workers: Workers
    ) -> Iterator[tuple[Result, Array]]:
        """For each batch of trees in turn, what `use` makes of it and the columns' Gini gains."""
        growth = Growth(self._tries(len(columns)), self._max_draws, self._least_split)

        def grow_batch(batch: Array) -> tuple[Result, Array]:
            parts, seeds = self._tree_parts[batch], self._seeds[batch]
            nodes, gains = grow_trees(
                self._binned,
                self.n_classes,
                columns,
                parts,
                seeds,
                growth,
                self._targets,
                self._rare,
                first_tree=batch[0],
            )
            return use(nodes), gains

        return workers.map(grow_batch, self._batches)

    def _tries(self, n_columns: int) -> int:
        if self._tried_share is not None:
            return max(1, int(self._tried_share * n_columns))
        return max(math.isqrt(n_columns), 0 if self._targets is None else min(n_columns, REGRESSION_TRIES))


def light_growth(labels: Array, max_draws: int) -> tuple[int, int]:
    """A light tree's draws from a part with these labels, and the fewest in a node that it splits.

    It draws half the rows, or as many as keep enough of the second largest class.
    """
    counts = np.sort(np.bincount(labels))
    minority = counts[-2] if np.count_nonzero(counts) > 1 else len(labels) / 2
    draws = min(max_draws, math.ceil(len(labels) * np.clip(LIGHT_CLASS_DRAWS / minority, 0.5, 1)))
    return draws, max(LIGHT_SPLIT, math.isqrt(draws) // 2)


def _odds(weights: Array, parts: list[Array]) -> Array:
    running = [np.cumsum(weights[part]) for part in parts]
    return np.concatenate([sums / sums[-1] for sums in running])


def balanced_parts(labels: Array) -> list[Array]:
    """Undersample: the row numbers of balanced parts that use every row. Each class must come shuffled.

    The majority is cut into k = round(majority / minority) pieces, and each piece joins all other rows.
    Of several classes the second largest stands for the minority, so that a tiny one starves no other.
    """
    counts = np.bincount(labels)
    if np.count_nonzero(counts) < 2:
        return [np.arange(len(labels))]
    is_majority = labels == counts.argmax()
    n_parts = int(counts.max() / np.sort(counts)[-2] + 0.5)
    others = np.flatnonzero(~is_majority)
    return [np.concatenate([piece, others]) for piece in np.array_split(np.flatnonzero(is_majority), n_parts)]


def find_rare(codes: Array) -> RareRows | None:
    """List the unusual rows of columns such as words and flags, so that a large node counts only those."""
    n_columns, n_rows = codes.shape
    glances = codes[:, np.linspace(0, n_rows - 1, GLANCES).astype(int)]
    usual = np.sort(glances, axis=1)[:, GLANCES // 2]
    counts, listed, width = np.empty(n_columns, np.intp), [], 1 + BLOCK_CELLS // n_rows
    for start in range(0, n_columns, width):
        span = slice(start, start + width)
        is_unusual = codes[span] != usual[span, np.newaxis]
        counts[span] = np.bitwise_count(np.packbits(is_unusual, axis=1)).sum(axis=1)
        listed.append(np.flatnonzero(is_unusual[counts[span] <= RARE_SHARE * n_rows]) % n_rows)
    is_rare = counts <= RARE_SHARE * n_rows
    if is_rare.mean() < LEAST_COLUMNS:
        return None
    starts = np.append(0, np.cumsum(counts * is_rare))
    return RareRows(
        np.where(is_rare, usual.astype(np.int8), -1), starts, np.concatenate(listed).astype(np.uint32)
    )
