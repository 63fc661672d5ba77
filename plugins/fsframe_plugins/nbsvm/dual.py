"""Linear SVMs with squared hinge loss and no intercept, on terms scaled by their ratios.

This is dual coordinate descent (Hsieh and others 2008), for eight models in one pass over the rows: a lane
for each fold or class. No lane's result depends on what the others hold.
"""

from typing import Any, NamedTuple

import numpy as np

from fsframe import Array
from fsframe_plugins.compiling import inlined, kernel
from fsframe_plugins.lanes import LANES, is_zero, load, spread, store, where_greater
from fsframe_plugins.nbsvm.terms import EVERY_LANE, Bags

TOLERANCE = 0.07  # Of the root mean square of an epoch's changes to margins. LIBLINEAR's is 0.1.
OVERSHOOT = 1.4  # Anything below 2 converges, and this takes about a quarter fewer epochs than 1.
MOST_EPOCHS = 1000  # As in LIBLINEAR.
ENOUGH_ROWS, ROWS_PER_TERM = 100_000, 100
CELLS_PER_CALL = 50_000_000  # Then Python gets a turn, and with it Ctrl-C.
FLAGS = (np.arange(EVERY_LANE + 1)[:, np.newaxis] >> np.arange(LANES) & 1).astype(np.float32).ravel()

u64: Any = np.uint64  # An unsigned index spares numba its check for a negative one.


class State(NamedTuple):
    """But for `order`, every array holds eight lanes for each of its entries."""

    squares: Array  # Of the ratios, by term.
    values: Array  # Weights times ratios, by term.
    signs: Array
    ridges: Array  # 1 / 2C, by row.
    rates: Array  # By row, and 0 for one that is not trained on.
    multipliers: Array
    is_open: Array  # 0 once a lane has converged.
    order: Array


def solve(bags: Bags, ratios: Array, signs: Array, costs: Array) -> Array:
    """The weights. Everything goes by lane first, and a row that is not trained on has a cost of 0."""
    ridges = 0.5 / np.maximum(costs, 1e-20)
    rates = OVERSHOOT * (costs > 0) / (sums(bags, ratios**2) + ridges)
    parts = (
        ratios**2,
        np.zeros_like(ratios),
        signs,
        ridges,
        rates,
        np.zeros_like(costs),
        np.ones((len(costs), 1)),
    )
    state = State(*map(_interleaved, parts), _rows_to_visit(costs.shape[1], ratios.shape[1]))  # type: ignore[call-arg]
    step = 1 + CELLS_PER_CALL // (len(bags.terms) + costs.shape[1])
    for first in range(0, MOST_EPOCHS, step):
        _descend(bags, FLAGS, state, first, min(first + step, MOST_EPOCHS))
    return _by_lane(state.values, len(ratios)) / np.where(ratios, ratios, 1)


def _rows_to_visit(n_rows: int, n_terms: int) -> Array:
    """The passes that it takes grow with the rows, although few terms gain little from more of them."""
    most = max(ENOUGH_ROWS, ROWS_PER_TERM * n_terms)
    rows = (
        np.arange(n_rows) if n_rows <= most else np.random.default_rng(0).choice(n_rows, most, replace=False)
    )
    return rows.astype(np.uint32)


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


@kernel
def _descend(bags: Bags, flags: Array, state: State, first_epoch: int, last_epoch: int) -> None:
    zero, one, is_open = spread(0), spread(1), load(state.is_open, 0)
    for epoch in range(first_epoch, last_epoch):
        if is_zero(is_open):
            break
        _shuffle(state.order, epoch)
        errors = moved = zero
        for row in state.order:
            at = np.intp(row) * LANES
            sign, before, rate = load(state.signs, at), load(state.multipliers, at), load(state.rates, at)
            error = one - sign * _sum(bags, flags, u64(row), state.values) - load(state.ridges, at) * before
            after = before + error * rate * is_open
            after = where_greater(after, zero, after, zero)
            change = (after - before) * sign
            if is_zero(change):
                continue
            store(state.multipliers, at, after)
            for cell in range(bags.starts[row], bags.starts[u64(row) + u64(1)]):
                term = np.intp(bags.terms[cell]) * LANES
                amount = change * load(state.squares, term) * load(flags, bags.lanes[cell] * LANES)
                store(state.values, term, load(state.values, term) + amount)
            corrected = spread(OVERSHOOT) * change / where_greater(rate, zero, rate, one)
            errors = errors + corrected * corrected
            moved = moved + where_greater(corrected * corrected, zero, one, zero)
        is_open = where_greater(errors, moved * spread(TOLERANCE**2), is_open, zero)
    store(state.is_open, 0, is_open)
