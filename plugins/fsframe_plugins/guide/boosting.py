"""Small boosted trees on binned columns, grown only for the gain that each column brings.

Each tree fits what the earlier ones left, so a near-copy of a column that is already used gains little. A
split counts only for what it gains beyond chance, which rises with the column's number of bins.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fsframe import Array, Dataset
from fsframe_plugins._shared.jit import inlined, kernel
from fsframe_plugins.evaluators.forest.binning import learn_bins
from fsframe_plugins.evaluators.forest.kernels import MISSING
from fsframe_plugins.guide.interactions import interacting_pairs, product_codes

BINS = 32
DEPTH = 4
TREES = 40
RATE = 0.2
RIDGE = 1.0
ROW_SHARE = 0.6
LEAST_COLUMN_SHARE = 0.3
FULL_ROWS, FULL_COLUMNS = 10_000, 64  # With so many rows and so few columns, each tree tries every column.
CHANCE_SHARE = 0.5  # Of what the best of a noise column's cuts gains. All of it would hide weak causes.
MOST_PROBLEMS = 6  # More classes are split into two halves at random, this many times.

u64: Any = np.uint64  # An unsigned index spares numba its check for a negative one.


class Scratch(NamedTuple):
    margins: Array  # By row: the model so far.
    residuals: Array  # By row, weighted: what the finished model leaves.
    nodes: Array  # By row.
    drawn: Array  # The numbers of the tree's rows.
    offsets: Array  # Beside `drawn`: where the row's node starts in the histogram.
    slopes: Array  # Beside `drawn`: the loss's gradient and curvature.
    histogram: Array  # Sums of slopes, by node and bin.
    totals: Array  # Sums of slopes, by node.
    best_gains: Array  # By node,
    best_cuts: Array  # with the column's position and the last bin on the left.


class Booster:
    """Holds some rows, binned once, and measures the gains of any of their columns."""

    def __init__(self, data: Dataset, rng: np.random.Generator) -> None:
        """The rows must be in random order."""
        rows = np.arange(data.n_rows)
        self._rng, self._is_logistic = rng, bool(data.classes)
        self.codes = _coarser(learn_bins(data, rows)[1][: data.n_features])
        self.problems = _problems(data, rng)
        self._pairs: list[list[list[int]]] = [[] for _ in self.problems]  # Each problem's interactions.
        n_trees = TREES if len(self.problems) == 1 else TREES // 2
        self._is_drawn = rng.random((n_trees, len(rows)), np.float32) < ROW_SHARE

    def gains(self, columns: Array) -> Array:
        """Each column's gain, over all problems. The two columns of a product share its gain."""
        gains = np.zeros(len(self.codes))
        for problem, known in zip(self.problems, self._pairs, strict=True):
            known[:] = [pair for pair in known if np.isin(pair, columns).all()]
            own, residuals = self._fit(columns, known, *problem)
            positions = interacting_pairs(self.codes[columns], residuals, len(self.codes))
            found = [columns[list(pair)].tolist() for pair in positions]
            if new := [pair for pair in found if pair not in known]:
                known += new
                own, _ = self._fit(columns, known, *problem)
            gains[columns] += own[: len(columns)]
            for pair, gain in zip(known, own[len(columns) :], strict=True):
                gains[pair] += gain / 2
        return gains[columns]

    def _fit(
        self, columns: Array, pairs: list[list[int]], targets: Array, weights: Array
    ) -> tuple[Array, Array]:
        """The gains of the columns and then of the pairs' products, and the weighted residuals."""
        n_trees, n_rows = self._is_drawn.shape
        codes = np.vstack([self.codes[columns], *(product_codes(self.codes[pair]) for pair in pairs)])
        share = max(LEAST_COLUMN_SHARE, min(n_rows / FULL_ROWS, FULL_COLUMNS / len(columns)))
        is_tried = np.ones((n_trees, len(codes)), bool)
        is_tried[:, : len(columns)] = _taking_turns(n_trees, len(columns), share, self._rng)
        scratch = Scratch(
            np.empty(n_rows),
            np.empty(n_rows),
            np.empty(n_rows, np.uint32),
            np.empty(n_rows, np.uint32),
            np.empty(n_rows, np.uint32),
            np.empty((n_rows, 2), np.float32),
            np.empty((BINS << DEPTH, 2), np.float32),
            np.empty((1 << DEPTH, 2)),
            np.empty(1 << DEPTH),
            np.empty((1 << DEPTH, 2), np.intp),
        )
        mean = np.average(targets, weights=weights)
        scratch.margins[:] = math.log(mean / (1 - mean)) if self._is_logistic else mean
        n_bins, gains = codes.max(axis=1).astype(np.intp) + 1, np.zeros(len(codes))
        _boost(codes, n_bins, targets, weights, self._is_logistic, self._is_drawn, is_tried, gains, scratch)
        return gains, scratch.residuals


def _taking_turns(n_trees: int, n_columns: int, share: float, rng: np.random.Generator) -> Array:
    """Which trees try which columns. By coin tosses, a column could miss all the trees that gain most."""
    round_length = math.ceil(1 / min(share, 1))
    phases = rng.random((math.ceil(n_trees / round_length), 1, n_columns))
    turns = (phases + share * np.arange(round_length)[:, np.newaxis]) % 1 < share
    return turns.reshape(-1, n_columns)[:n_trees]


def _coarser(codes: Array) -> Array:
    """The forest's bins merged into at most BINS, with missing values last."""
    is_missing = codes == MISSING
    n_known = np.where(is_missing, 0, codes).max(axis=1, keepdims=True).astype(np.uint16) + 1
    n_bins = np.minimum(n_known, BINS - 1)
    return np.where(is_missing, n_bins, codes * n_bins // n_known).astype(np.uint8)


def _problems(data: Dataset, rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """The targets and weights of a regression, or of each problem of two classes."""
    labels, weights = data.labels, data.row_weights / data.row_weights.mean()
    if not data.classes:
        return [((labels - labels.mean()) / (labels.std() or 1), weights)]
    present = np.unique(labels)
    if len(present) > MOST_PROBLEMS:
        sides = [rng.permutation(present)[::2] for _ in range(MOST_PROBLEMS)]
    else:
        sides = list(present[1:] if len(present) <= 2 else present)
    problems = []
    for is_positive in (np.isin(labels, side) for side in sides):
        # Halfway to balanced classes: a rare class is heard, and its few rows are not overfitted.
        own = weights / np.sqrt(np.where(is_positive, is_positive.mean(), 1 - is_positive.mean()))
        problems.append((is_positive.astype(float), own / own.mean()))
    return problems


@inlined
def _predicted(margin: float, is_logistic: bool) -> float:
    return 1 / (1 + math.exp(-margin)) if is_logistic else margin


@inlined
def _draw(targets: Array, weights: Array, is_logistic: bool, is_drawn: Array, scratch: Scratch) -> Any:
    """List a tree's rows and slopes. Returns their number, and what one cut gains by chance."""
    count, squares, curvature = 0, 0.0, 0.0
    for row in range(len(targets)):
        scratch.nodes[row] = 0
        if is_drawn[row]:
            predicted = _predicted(scratch.margins[row], is_logistic)
            gradient = weights[row] * (targets[row] - predicted)
            bend = weights[row] * (predicted * (1 - predicted) if is_logistic else 1.0)
            scratch.drawn[count], scratch.slopes[count, 0], scratch.slopes[count, 1] = row, gradient, bend
            count, squares, curvature = count + 1, squares + gradient * gradient, curvature + bend
    return count, squares / curvature


@inlined
def _sum_nodes(n_nodes: int, count: int, scratch: Scratch) -> None:
    for node in range(n_nodes):
        scratch.totals[node, 0] = scratch.totals[node, 1] = scratch.best_gains[node] = 0
        scratch.best_cuts[node, 0] = -1
    for i in range(count):
        node = scratch.nodes[scratch.drawn[i]]
        scratch.totals[node, 0] += scratch.slopes[i, 0]
        scratch.totals[node, 1] += scratch.slopes[i, 1]
        scratch.offsets[i] = node * BINS


@inlined
def _try_column(
    codes: Array, n_bins: int, position: int, n_nodes: int, count: int, chance: float, scratch: Scratch
) -> None:
    """Keep this column's best cut for each node in which it beats the columns so far."""
    histogram, slopes = scratch.histogram, scratch.slopes
    for cell in range(n_nodes * BINS):
        histogram[cell, 0] = histogram[cell, 1] = 0
    for i in range(count):
        cell = u64(scratch.offsets[i]) + u64(codes[scratch.drawn[i]])
        histogram[cell, 0] += slopes[i, 0]
        histogram[cell, 1] += slopes[i, 1]
    penalty = CHANCE_SHARE * chance * (1 + math.log(max(n_bins - 1, 1)))
    for node in range(n_nodes):
        gradient, bend = scratch.totals[node, 0], scratch.totals[node, 1]
        unsplit, left_gradient, left_bend = gradient**2 / (bend + RIDGE) + penalty, 0.0, 0.0
        for cut in range(n_bins - 1 if bend > 0 else 0):
            cell = u64(node * BINS + cut)
            if histogram[cell, 1] == 0:
                continue
            left_gradient, left_bend = left_gradient + histogram[cell, 0], left_bend + histogram[cell, 1]
            gain = left_gradient**2 / (left_bend + RIDGE) - unsplit
            gain += (gradient - left_gradient) ** 2 / (bend - left_bend + RIDGE)
            if gain > scratch.best_gains[node]:
                scratch.best_gains[node] = gain
                scratch.best_cuts[node, 0], scratch.best_cuts[node, 1] = position, cut


@kernel
def _boost(
    codes: Array,
    n_bins: Array,
    targets: Array,
    weights: Array,
    is_logistic: bool,
    is_drawn: Array,
    is_tried: Array,
    gains: Array,
    scratch: Scratch,
) -> None:
    """Grow a tree for each row of `is_drawn`, level by level, and add each split's gain to its column's."""
    for tree in range(len(is_drawn)):
        count, chance = _draw(targets, weights, is_logistic, is_drawn[tree], scratch)
        for depth in range(DEPTH):
            _sum_nodes(1 << depth, count, scratch)
            for position in range(len(codes)):
                if is_tried[tree, position]:
                    _try_column(
                        codes[position], n_bins[position], position, 1 << depth, count, chance, scratch
                    )
            for node in range(1 << depth):
                if scratch.best_cuts[node, 0] >= 0:
                    gains[scratch.best_cuts[node, 0]] += scratch.best_gains[node]
            for row in range(len(targets)):
                node = scratch.nodes[row]
                position, cut = scratch.best_cuts[node, 0], scratch.best_cuts[node, 1]
                goes_right = (position >= 0) & (codes[u64(max(position, 0)), row] > cut)
                scratch.nodes[row] = 2 * node + goes_right
        _sum_nodes(1 << DEPTH, count, scratch)
        for row in range(len(targets)):
            node = scratch.nodes[row]
            scratch.margins[row] += RATE * scratch.totals[node, 0] / (scratch.totals[node, 1] + RIDGE)
    for row in range(len(targets)):
        scratch.residuals[row] = weights[row] * (targets[row] - _predicted(scratch.margins[row], is_logistic))
