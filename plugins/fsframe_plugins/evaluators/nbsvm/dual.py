"""Linear SVMs with squared hinge loss and no intercept, on terms scaled by their ratios.

This is dual coordinate descent (Hsieh and others 2008), for eight models in one pass over the rows: a lane
for each fold or class. No lane's result depends on what the others hold.
"""

from typing import Any, NamedTuple

import numpy as np

from fsframe import Array
from fsframe_plugins._shared.jit import inlined, kernel
from fsframe_plugins._shared.simd import LANES, is_zero, load, prefetch, spread, store, where_greater
from fsframe_plugins.evaluators.nbsvm.bags import EVERY_LANE, Bags

TOLERANCE = 0.07  # Of the root mean square of an epoch's changes to margins. LIBLINEAR's is 0.1.
OVERSHOOT = 1.4  # Anything below 2 converges, and this takes about a quarter fewer epochs than 1.
MOST_EPOCHS = 1000  # As in LIBLINEAR.
AHEAD = 6  # Rows. Fetching one from memory takes longer than visiting it.
CELLS_PER_CALL = 50_000_000  # Then Python gets a turn, and with it Ctrl-C.
FLAGS = (np.arange(EVERY_LANE + 1)[:, np.newaxis] >> np.arange(LANES) & 1).astype(np.float32).ravel()

u64: Any = np.uint64  # An unsigned index spares numba its check for a negative one.

SIGN, RIDGE, RATE, MULTIPLIER, ROW = range(0, 5 * LANES, LANES)  # Where each is, within a row's state.


class State(NamedTuple):
    """The solver's arrays. All but `order` hold eight lanes for each of their entries."""

    squares: Array  # Of the ratios, by term.
    values: Array  # Weights times ratios, by term.
    rows: Array  # A row's ridge is 1 / 2C, and its rate is 0 if it is not trained on.
    is_open: Array  # 0 once a lane has converged.
    order: Array


def solve(bags: Bags, ratios: Array, signs: Array, costs: Array) -> Array:
    """Fit the weights. Everything goes by lane first, and a row that is not trained on has a cost of 0."""
    n_lanes, n_rows = costs.shape
    ridges = 0.5 / np.maximum(costs, 1e-20)
    rates = OVERSHOOT * (costs > 0) / (sums(bags, ratios**2) + ridges)
    rows = np.zeros((n_rows, ROW), np.float32)
    for start, by_lane in ((SIGN, signs), (RIDGE, ridges), (RATE, rates)):
        rows[:, start : start + n_lanes] = by_lane.T
    squares, is_open = _interleaved(ratios**2), _interleaved(np.ones((n_lanes, 1)))
    state = State(squares, np.zeros_like(squares), rows.ravel(), is_open, np.arange(n_rows, dtype=np.uint32))
    step = 1 + CELLS_PER_CALL // (len(bags.terms) + n_rows)
    for first in range(0, MOST_EPOCHS, step):
        _descend(bags, FLAGS, state, first, min(first + step, MOST_EPOCHS))
        if not is_open.any():
            break
    return _by_lane(state.values, n_lanes) / np.where(ratios, ratios, 1)


def sums(bags: Bags, values: Array) -> Array:
    """Each row's sum of its terms' values, by lane and then row."""
    totals = np.empty((len(bags.starts) - 1) * LANES, np.float32)
    _sum_all(bags, FLAGS, _interleaved(values), totals)
    return _by_lane(totals, len(values))


def _interleaved(by_lane: Array) -> Array:
    lanes = np.zeros((by_lane.shape[1], LANES), np.float32)
    lanes[:, : len(by_lane)] = by_lane.T
    return lanes.ravel()


def _by_lane(interleaved: Array, n_lanes: int) -> Array:
    return np.ascontiguousarray(interleaved.reshape(-1, LANES).T[:n_lanes], float)


@inlined
def _sum(bags: Bags, flags: Array, row: int, values: Array) -> Any:
    total = spread(0)
    for cell in range(bags.starts[row], bags.starts[row + u64(1)]):
        total = total + load(values, bags.terms[cell] * LANES) * load(flags, bags.lanes[cell] * LANES)
    return total


@kernel
def _sum_all(bags: Bags, flags: Array, values: Array, totals: Array) -> None:
    for row in range(len(bags.starts) - 1):
        store(totals, row * LANES, _sum(bags, flags, u64(row), values))


@inlined
def _shuffle(order: Array, epoch: int) -> None:
    bits = u64(epoch)
    for last in range(len(order) - 1, 0, -1):
        bits = bits * u64(6364136223846793005) + u64(1442695040888963407)
        other = (bits >> u64(32)) * u64(last + 1) >> u64(32)
        order[u64(last)], order[other] = order[other], order[u64(last)]


@inlined
def _fetch(bags: Bags, state: State, row: Any) -> None:
    start, end = np.intp(bags.starts[row]), np.intp(bags.starts[row + u64(1)])
    for part in range(4):
        prefetch(state.rows, np.intp(row) * ROW + part * (ROW - 1) // 3)
        prefetch(bags.terms, start + (end - start) * part // 3)
    prefetch(bags.lanes, start)
    prefetch(bags.lanes, end)


@inlined
def _visit(bags: Bags, flags: Array, state: State, row: Any, is_open: Any) -> Any:
    """Update a row's multiplier. Returns the square of how far its margin was off."""
    zero, one, at = spread(0), spread(1), np.intp(row) * ROW
    sign, rate = load(state.rows, at + SIGN), load(state.rows, at + RATE)
    before = load(state.rows, at + MULTIPLIER)
    error = one - sign * _sum(bags, flags, row, state.values) - load(state.rows, at + RIDGE) * before
    after = before + error * rate * is_open
    after = where_greater(after, zero, after, zero)
    change = (after - before) * sign
    if is_zero(change):
        return zero
    store(state.rows, at + MULTIPLIER, after)
    for cell in range(bags.starts[row], bags.starts[row + u64(1)]):
        term = np.intp(bags.terms[cell]) * LANES
        amount = change * load(state.squares, term) * load(flags, bags.lanes[cell] * LANES)
        store(state.values, term, load(state.values, term) + amount)
    corrected = spread(OVERSHOOT) * change / where_greater(rate, zero, rate, one)
    return corrected * corrected


@kernel
def _descend(bags: Bags, flags: Array, state: State, first_epoch: int, last_epoch: int) -> None:
    zero, is_open, order = spread(0), load(state.is_open, 0), state.order
    for epoch in range(first_epoch, last_epoch):
        if is_zero(is_open):
            break
        _shuffle(order, epoch)
        errors = moved = zero
        for turn in range(len(order)):
            if turn + 2 * AHEAD < len(order):
                prefetch(bags.starts, order[turn + 2 * AHEAD])
                _fetch(bags, state, u64(order[turn + AHEAD]))
            error = _visit(bags, flags, state, u64(order[turn]), is_open)
            errors, moved = errors + error, moved + where_greater(error, zero, spread(1), zero)
        is_open = where_greater(errors, moved * spread(TOLERANCE**2), is_open, zero)
    store(state.is_open, 0, is_open)
