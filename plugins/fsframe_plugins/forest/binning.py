"""Turn columns into one-byte bins, with cuts learned from training rows alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fsframe import Array, Dataset, Matrix, column_blocks
from fsframe_plugins.compiling import inlined, kernel
from fsframe_plugins.forest.categories import apply_order, learn_order
from fsframe_plugins.forest.kernels import MISSING

N_CUTS = MISSING  # Unused cuts are infinite, as the last one always is.
SAMPLE_ROWS = 32_768


@dataclass(frozen=True)
class Bins:
    cuts: Array  # By column.
    orders: dict[int, Array]  # For each categorical column, the number that stands for each level.

    def encode(self, values: Matrix, rows: Array) -> Array:
        """The bins of some rows, by column and then row."""
        codes = np.empty((len(self.cuts), len(rows)), np.uint8)
        for span, block in _blocks(values, rows):
            for offset, column in enumerate(range(span.start, span.stop)):
                if column in self.orders:
                    block[offset] = apply_order(self.orders[column], block[offset])
            _encode(block, self.cuts[span], codes[span])
        return codes


def learn_bins(data: Dataset, rows: Array) -> tuple[Bins, Array]:
    """The bins, and the codes of the rows they came from. Rows must be in random order within a class."""
    labels, weights = data.labels[rows], data.row_weights[rows]
    bins = Bins(np.full((data.n_features, N_CUTS), np.inf), {})
    codes = np.empty((data.n_features, len(rows)), np.uint8)
    sample = _balanced_sample(labels) if data.classes else np.arange(min(len(rows), SAMPLE_ROWS))
    for span, block in _blocks(data.values, rows):
        for offset in np.flatnonzero(data.schema.is_categorical[span]):
            bins.orders[span.start + int(offset)], block[offset] = learn_order(block[offset], labels, weights)
        _find_cuts(np.sort(block.take(sample, axis=1), axis=1), bins.cuts[span])
        _encode(block, bins.cuts[span], codes[span])
    return bins, codes


def _balanced_sample(labels: Array) -> Array:
    # Quantiles of all rows would squeeze a rare class into a single bin at the tail.
    counts = np.bincount(labels)
    per_class = min(counts.max(), SAMPLE_ROWS // np.count_nonzero(counts))
    return np.concatenate([np.resize(np.flatnonzero(labels == c), per_class) for c in np.flatnonzero(counts)])


def _blocks(values: Matrix, rows: Array) -> Iterator[tuple[slice, Array]]:
    for columns, block in column_blocks(values, np.arange(values.shape[1]), rows):
        yield slice(columns[0], columns[-1] + 1), block


@inlined
def _run_length(values: Array, start: int) -> int:
    end = start + 1
    while end < len(values) and values[end] == values[start]:
        end += 1
    return end - start


@inlined
def _survey(values: Array, most_mass: float) -> tuple[int, int, int, float]:
    """The numbers of distinct values, of common ones and of rows with other ones, and the total mass."""
    n_distinct = n_common = other_rows = start = 0
    mass = 0.0
    while start < len(values):
        run = _run_length(values, start)
        is_common = run * N_CUTS >= len(values)
        n_distinct, n_common, other_rows = (
            n_distinct + 1,
            n_common + is_common,
            other_rows + run * (not is_common),
        )
        mass += min(run, most_mass)
        start += run
    return n_distinct, n_common, other_rows, mass


@kernel
def _find_cuts(ordered: Array, cuts: Array) -> None:
    """Give each value a bin where they are few, and otherwise share the rows equally between bins."""
    for column in range(len(ordered)):
        values = ordered[column]
        while len(values) and np.isnan(values[-1]):  # NaN sorts last.
            values = values[:-1]
        # However many rows share a value, it weighs two bins: enough to stand alone, and no more.
        values_left, n_common, other_rows, _ = _survey(values, np.inf)
        most_mass = max(1.0, 2 * other_rows / max(1, N_CUTS - 2 * n_common))
        mass_left, filled, used, start = _survey(values, most_mass)[3], 0.0, 0, 0
        while start < len(values):
            run, spare = _run_length(values, start), N_CUTS - 1 - used
            mass = min(run, most_mass)
            if start and spare and (values_left <= spare or (filled + mass / 2) * (spare + 1) >= mass_left):
                middle = values[start - 1] / 2 + values[start] / 2
                cuts[column, used] = middle if middle < values[start] else values[start - 1]
                mass_left, filled, used = mass_left - filled, 0.0, used + 1
            filled, values_left, start = filled + mass, values_left - 1, start + run


@kernel
def _encode(block: Array, cuts: Array, codes: Array) -> None:
    for column in range(len(block)):
        for row in range(block.shape[1]):
            value, code = block[column, row], np.uint64(0)
            for power in range(5, -1, -1):  # A binary search with no branch.
                step = np.uint64(1 << power)
                code += step * np.uint64(cuts[column, code + step - np.uint64(1)] < value)
            codes[column, row] = code if value == value else np.uint64(MISSING)
