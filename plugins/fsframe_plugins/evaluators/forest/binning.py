"""Turn columns into one-byte bins, with cuts learned from training rows alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fsframe import Array, Dataset, Matrix, column_blocks
from fsframe_plugins._shared.jit import inlined, kernel
from fsframe_plugins.evaluators.forest.categories import apply_order, learn_order
from fsframe_plugins.evaluators.forest.kernels import MISSING

N_CUTS = MISSING  # Unused cuts are infinite, as the last one always is.
SAMPLE_ROWS = 32_768
MOST_GRIDS = 4
GRID_ROWS = 2 * N_CUTS  # With fewer rows than this for each grid, one more would add few new cuts.
GRID_CELLS = 20_000_000  # For all grids together.
CAPPING_PASSES = 4


@dataclass(frozen=True)
class Bins:
    """A *grid* is one set of cuts for every column. For a regression target there are several, whose cuts
    are staggered. Each tree uses one, so that the forest resolves finer differences than 63 bins can.
    """

    cuts: Array  # By grid, column and cut.
    orders: dict[int, Array]  # For each categorical column, the number that stands for each level.

    @property
    def n_columns(self) -> int:
        """Of all grids together."""
        return self.cuts.shape[0] * self.cuts.shape[1]

    def encode(self, values: Matrix, rows: Array) -> Array:
        """The bins of some rows, by column and then row. One grid's columns follow another's."""
        codes = np.empty((*self.cuts.shape[:2], len(rows)), np.uint8)
        dense = np.arange(codes.shape[1])
        if not isinstance(values, np.ndarray):
            stored, dense = values[rows], np.array(sorted(self.orders), np.intp)
            for cuts, own_codes in zip(self.cuts, codes, strict=True):
                _encode_sparse(stored.indptr, stored.indices, stored.data, cuts, own_codes)
        for columns, block in column_blocks(values, rows, dense):
            for offset, column in enumerate(columns.tolist() if self.orders else ()):
                if column in self.orders:
                    block[offset] = apply_order(self.orders[column], block[offset])
            _encode(block, columns, self.cuts, codes)
        return np.reshape(codes, (self.n_columns, len(rows)))


def learn_bins(data: Dataset, rows: Array) -> tuple[Bins, Array]:
    """The bins, and the codes of the rows they came from. Rows must be in random order within a class."""
    labels, weights, is_categorical = data.labels[rows], data.row_weights[rows], data.schema.is_categorical
    bins = Bins(np.empty((_count_grids(data, len(rows)), data.n_features, N_CUTS)), {})
    sample = _balanced_sample(labels) if data.classes else np.arange(min(len(rows), SAMPLE_ROWS))
    scratch = None if data.classes else np.empty((3, len(sample)))
    if data.is_sparse:
        stored = data.values[rows[sample]]
        owners = np.arange(data.n_features).repeat(np.diff(stored.indptr))
        ordered = stored.data[np.lexsort((stored.data, owners))]
        _cut_sparse(stored.indptr, ordered, np.zeros(len(sample)), bins.cuts, scratch)
        dense, codes = np.flatnonzero(is_categorical), bins.encode(data.values, rows)[np.newaxis]
    else:
        dense, codes = np.arange(data.n_features), np.empty((*bins.cuts.shape[:2], len(rows)), np.uint8)
    for columns, block in column_blocks(data.values, rows, dense):
        for offset in np.flatnonzero(is_categorical[columns]):
            bins.orders[int(columns[offset])], block[offset] = learn_order(block[offset], labels, weights)
        _cut(np.sort(block.take(sample, axis=1), axis=1), columns, bins.cuts, scratch)
        _encode(block, columns, bins.cuts, codes)
    return bins, codes.reshape(bins.n_columns, len(rows))


def _count_grids(data: Dataset, n_rows: int) -> int:
    if data.classes or data.is_sparse:
        return 1
    return max(1, min(MOST_GRIDS, n_rows // GRID_ROWS + 1, GRID_CELLS // (n_rows * data.n_features)))


def _balanced_sample(labels: Array) -> Array:
    # Quantiles of all rows would squeeze a rare class into a single bin at the tail.
    counts = np.bincount(labels)
    per_class = min(counts.max(), SAMPLE_ROWS // np.count_nonzero(counts))
    return np.concatenate([np.resize(np.flatnonzero(labels == c), per_class) for c in np.flatnonzero(counts)])


@inlined
def _run_length(values: Array, start: int) -> int:
    """How many sorted values equal the one at `start`. A long run is crossed in ever longer strides."""
    last, stride = start, 1
    while stride:
        is_same = last + stride < len(values) and values[last + stride] == values[start]
        last, stride = (last + stride, 2 * stride) if is_same else (last, stride // 2)
    return last + 1 - start


@inlined
def _survey(values: Array, most_mass: float) -> tuple[int, int, int, float]:
    """The numbers of distinct values, of common ones and of rows with other ones, and the total mass."""
    n_distinct = n_common = other_rows = start = 0
    mass = 0.0
    while start < len(values):
        run = _run_length(values, start)
        is_common = run * N_CUTS >= len(values)
        n_distinct += 1
        n_common += is_common
        other_rows += run * (not is_common)
        mass += min(run, most_mass)
        start += run
    return n_distinct, n_common, other_rows, mass


@inlined
def _between(below: float, above: float) -> float:
    middle = below / 2 + above / 2
    return middle if middle < above else below


@inlined
def _cut_by_rows(values: Array, cuts: Array) -> None:
    """Give each sorted value a bin where they are few, and otherwise share the rows equally between bins."""
    # However many rows share a value, it weighs two bins: enough to stand alone, and no more.
    values_left, n_common, other_rows, _ = _survey(values, np.inf)
    most_mass = max(1.0, 2 * other_rows / max(1, N_CUTS - 2 * n_common))
    mass_left, filled, used, start = _survey(values, most_mass)[3], 0.0, 0, 0
    while start < len(values):
        run, spare = _run_length(values, start), N_CUTS - 1 - used
        mass = min(run, most_mass)
        if start and spare and (values_left <= spare or (filled + mass / 2) * (spare + 1) >= mass_left):
            cuts[used] = _between(values[start - 1], values[start])
            mass_left, filled, used = mass_left - filled, 0.0, used + 1
        filled, values_left, start = filled + mass, values_left - 1, start + run
    for unused in range(used, N_CUTS):
        cuts[unused] = np.inf


@inlined
def _as_capped_shares(masses: Array) -> None:
    """Scale masses to a sum of 1. A gap can take only one cut, so none may hold much over a bin's share."""
    most = np.inf
    for _ in range(CAPPING_PASSES):
        total = 0.0
        for i in range(len(masses)):
            masses[i] = min(masses[i], most)
            total += masses[i]
        most = total / (N_CUTS - 1)
    for i in range(len(masses)):
        masses[i] /= total


@inlined
def _measure_gaps(values: Array, middles: Array, by_rows: Array, by_width: Array) -> int:
    """Of each gap between distinct sorted values: its middle, and two claims to a cut. Returns their number.

    Squared error is least with cuts as dense as the cube root of the values' density (Panter and Dite).
    """
    n_gaps = 0
    start = before = _run_length(values, 0) if len(values) else 0
    while start < len(values):
        run, width = _run_length(values, start), values[start] / 2 - values[start - 1] / 2
        middles[n_gaps], by_rows[n_gaps] = _between(values[start - 1], values[start]), before + run
        by_width[n_gaps] = np.cbrt(before + run) * np.cbrt(width) ** 2 + 1e-300
        n_gaps, start, before = n_gaps + 1, start + run, run
    return n_gaps


@inlined
def _cut_by_rows_and_width(values: Array, cuts: Array, column: int, scratch: Array) -> None:
    """Equal shares of the rows alone would leave a long tail, and most of its variance, in a single bin."""
    middles, by_rows, by_width = scratch[0], scratch[1], scratch[2]
    n_gaps = _measure_gaps(values, middles, by_rows, by_width)
    _as_capped_shares(by_rows[:n_gaps])
    _as_capped_shares(by_width[:n_gaps])
    for grid in range(len(cuts)):
        own, used, reached = cuts[grid, column], 0, 0.0
        for gap in range(n_gaps):
            reached += (by_rows[gap] + by_width[gap]) / 2 * (N_CUTS - 1)
            spare = N_CUTS - 1 - used
            if spare and (n_gaps - gap <= spare or reached >= used + (grid + 0.5) / len(cuts)):
                own[used], used = middles[gap], used + 1
        for unused in range(used, N_CUTS):
            own[unused] = np.inf


@inlined
def _find_cuts(values: Array, cuts: Array, column: int, scratch: Any) -> None:
    """Cut one column's sorted values. `scratch` is None for classes, and numba compiles that case apart."""
    while len(values) and np.isnan(values[-1]):  # NaN sorts last.
        values = values[:-1]
    if scratch is None:
        _cut_by_rows(values, cuts[0, column])
    else:
        _cut_by_rows_and_width(values, cuts, column, scratch)


@kernel
def _cut(ordered: Array, columns: Array, cuts: Array, scratch: Any) -> None:
    for offset in range(len(columns)):
        _find_cuts(ordered[offset], cuts, columns[offset], scratch)


@kernel
def _cut_sparse(starts: Array, ordered: Array, zeros: Array, cuts: Array, scratch: Any) -> None:
    """Each column's sorted values go to the two ends of the zeros, and are then wiped."""
    for column in range(cuts.shape[1]):
        values = ordered[starts[column] : starts[column + 1]]
        for i in range(len(values)):
            zeros[i if values[i] < 0 else i - len(values)] = values[i]
        _find_cuts(zeros, cuts, column, scratch)
        for i in range(len(values)):
            zeros[i if values[i] < 0 else i - len(values)] = 0


@inlined
def _code(cuts: Array, value: float) -> Any:
    code = np.uint64(0)
    for power in range(5, -1, -1):  # A binary search with no branch.
        step = np.uint64(1 << power)
        code += step * np.uint64(cuts[code + step - np.uint64(1)] < value)
    return code if value == value else np.uint64(MISSING)


@kernel
def _encode(block: Array, columns: Array, cuts: Array, codes: Array) -> None:
    for offset in range(len(columns)):
        for grid in range(len(cuts)):
            values = block[offset]
            own_cuts = cuts[grid, columns[offset]]
            own_codes = codes[grid, columns[offset]]
            for row in range(len(values)):
                own_codes[row] = _code(own_cuts, values[row])


@kernel
def _encode_sparse(starts: Array, rows: Array, values: Array, cuts: Array, codes: Array) -> None:
    for column in range(len(cuts)):
        own_codes, of_zero = codes[column], _code(cuts[column], 0.0)
        for row in range(len(own_codes)):
            own_codes[row] = of_zero
        for cell in range(starts[column], starts[column + 1]):
            own_codes[rows[cell]] = _code(cuts[column], values[cell])
