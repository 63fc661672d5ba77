"""Sequential minimal optimisation, on a working set of rows at a time.

A row's coefficient is its label (+1 or -1) times its multiplier, and lies between `low` and `high`. Its
residual is its label less the sum of coefficients times kernel values. At the optimum, no row whose
coefficient can rise has a larger residual than one whose coefficient can fall. Pairs are chosen by the
second-order rule of Fan, Chen and Lin (2005).
"""

from typing import Any, NamedTuple

import numpy as np

from fsframe import Array
from fsframe_plugins._shared.jit import inlined, kernel
from fsframe_plugins._shared.simd import LANES, load, spread, store, where_greater

TOLERANCE = 1e-3  # As in LIBSVM.
ROUND_SHARE = 0.1  # A round ends when its rows' violation has fallen to this share.
ROUND_STEPS = 40  # For each row of the working set.
ROUNDS_PER_CALL = 50  # Then Python gets a turn, and with it Ctrl-C.
FAR = 1e30

u64: Any = np.uint64  # An unsigned index spares numba its check for a negative one.


class Problem(NamedTuple):
    """One dual problem. A row not trained on has `low` and `high` of 0, and its residual is still kept."""

    low: Array
    high: Array
    coefficients: Array
    residuals: Array


class Cache(NamedTuple):
    values: Array  # Rows of the kernel matrix.
    slots: Array  # Where each row is, or -1.
    diagonal: Array


class Scratch(NamedTuple):
    """The solver's working arrays. All but `is_member` go by position in the working set."""

    members: Array
    previous: Array
    is_member: Array
    heaps: Array  # The worst violators among rows that can rise, and among those that can fall.
    keys: Array
    block: Array  # The members' kernel values with each other, copied when first needed.
    is_copied: Array
    before: Array  # The coefficients at the start of the round.
    residuals: Array
    diagonal: Array
    rise_bar: Array  # 0 where the coefficient can rise, and otherwise FAR.
    fall_bar: Array
    positions: Array  # 0, 1, 2 and so on.
    lanes: Array


@inlined
def _replace_least(keys: Array, rows: Array, key: float, row: int) -> None:
    """Replace the least key of a min-heap, and restore the heap's order."""
    at, size = u64(0), u64(len(keys))
    while u64(2) * at + u64(1) < size:
        child = u64(2) * at + u64(1)
        child += u64(child + u64(1) < size and keys[child + u64(1)] < keys[child])
        if keys[child] >= key:
            break
        keys[at], rows[at] = keys[child], rows[child]
        at = child
    keys[at], rows[at] = key, row


@inlined
def _admit(scratch: Scratch, size: int, row: int) -> int:
    if row < 0 or size == len(scratch.members) or scratch.is_member[u64(row)]:
        return size
    scratch.members[u64(size)], scratch.is_member[u64(row)] = row, True
    return size + 1


@inlined
def _choose(problem: Problem, scratch: Scratch, n_previous: int) -> int:
    """Fill the working set, and return its size: 0 at the optimum."""
    low, high, coefficients, residuals = problem
    keys, heaps = scratch.keys, scratch.heaps
    for k in range(keys.shape[1]):
        keys[0, k], keys[1, k], heaps[0, k], heaps[1, k] = -FAR, -FAR, -1, -1
    for row in range(len(residuals)):
        residual, coefficient = residuals[row], coefficients[row]
        if (residual > keys[0, 0]) & (coefficient < high[row]):
            _replace_least(keys[0], heaps[0], residual, row)
        if (-residual > keys[1, 0]) & (coefficient > low[row]):
            _replace_least(keys[1], heaps[1], -residual, row)
    top = bottom = -FAR
    for k in range(keys.shape[1]):
        top, bottom = max(top, keys[0, k]), max(bottom, keys[1, k])
    if not top + bottom >= TOLERANCE:
        return 0

    for k in range(n_previous):
        scratch.previous[k], scratch.is_member[scratch.members[k]] = scratch.members[k], False
    size = 0
    for k in range(keys.shape[1]):
        size = _admit(scratch, size, heaps[0, k] if keys[0, k] + bottom > 0 else -1)
        size = _admit(scratch, size, heaps[1, k] if keys[1, k] + top > 0 else -1)
    # Without the last round's rows, and its free ones above all, the rounds would zigzag.
    for wants_free in (True, False):
        for k in range(n_previous):
            row = scratch.previous[k]
            if (low[row] < coefficients[row] < high[row]) == wants_free:
                size = _admit(scratch, size, row)
    return size


@inlined
def _copy_row(cache: Cache, scratch: Scratch, size: int, k: int) -> None:
    values = scratch.block[u64(k)]
    if not scratch.is_copied[u64(k)]:
        source = cache.values[u64(cache.slots[scratch.members[u64(k)]])]
        for other in range(size):
            values[other] = source[scratch.members[other]]
        scratch.is_copied[u64(k)] = True


@inlined
def _set_bars(problem: Problem, scratch: Scratch, k: int) -> None:
    row = scratch.members[u64(k)]
    scratch.rise_bar[u64(k)] = 0.0 if problem.coefficients[row] < problem.high[row] else FAR
    scratch.fall_bar[u64(k)] = 0.0 if problem.coefficients[row] > problem.low[row] else FAR


@inlined
def _largest(lanes: Array, values: Any, positions: Any) -> tuple[float, int]:
    store(lanes, 0, values)
    store(lanes, LANES, positions)
    top, position = lanes[0], lanes[LANES]
    for lane in range(1, LANES):
        position = lanes[LANES + lane] if lanes[lane] > top else position
        top = max(top, lanes[lane])
    return top, int(position)


@inlined
def _shift(scratch: Scratch, size: int, step: float, riser: Array, faller: Array) -> tuple[float, int, float]:
    """Apply a step to the residuals. Returns the next riser's residual and position, and the violation."""
    top = bottom = spread(-FAR)
    top_at, amount = spread(0), spread(step)
    for k in range(0, size, LANES):
        residuals = load(scratch.residuals, k) - amount * (load(riser, k) - load(faller, k))
        store(scratch.residuals, k, residuals)
        rising = residuals - load(scratch.rise_bar, k)
        falling = spread(0) - residuals - load(scratch.fall_bar, k)
        top_at = where_greater(rising, top, load(scratch.positions, k), top_at)
        top = where_greater(rising, top, rising, top)
        bottom = where_greater(falling, bottom, falling, bottom)
    residual, position = _largest(scratch.lanes, top, top_at)
    return residual, position, residual + _largest(scratch.lanes, bottom, top_at)[0]


@inlined
def _best_faller(scratch: Scratch, size: int, residual: float, riser: Array, own_value: float) -> int:
    best = best_at = zero = spread(0)
    least = spread(1e-12)
    for k in range(0, size, LANES):
        gap = spread(residual) - load(scratch.residuals, k) - load(scratch.fall_bar, k)
        gap = where_greater(gap, zero, gap, zero)
        curvature = spread(own_value) + load(scratch.diagonal, k) - spread(2) * load(riser, k)
        gain = gap * gap / where_greater(curvature, least, curvature, least)
        best_at = where_greater(gain, best, load(scratch.positions, k), best_at)
        best = where_greater(gain, best, gain, best)
    return _largest(scratch.lanes, best, best_at)[1]


@inlined
def _round(problem: Problem, cache: Cache, scratch: Scratch, size: int) -> int:
    """Optimise the members' coefficients, and return the number of steps."""
    low, high, coefficients, residuals = problem
    members = scratch.members
    offset = residuals[members[0]]  # Only differences count, and small numbers are exact in float32.
    for k in range(len(members)):
        scratch.residuals[k], scratch.rise_bar[k], scratch.fall_bar[k] = 0.0, FAR, FAR
    for k in range(size):
        row = members[k]
        scratch.before[k], scratch.is_copied[k] = coefficients[row], False
        scratch.residuals[k], scratch.diagonal[k] = residuals[row] - offset, cache.diagonal[row]
        _set_bars(problem, scratch, k)

    riser = faller = scratch.block[0]
    step, enough, n_steps = 0.0, 0.0, 0
    while n_steps < ROUND_STEPS * size:
        residual, i, violation = _shift(scratch, size, step, riser, faller)
        enough = enough or max(0.9 * TOLERANCE, ROUND_SHARE * violation)
        if not violation >= enough:
            break
        _copy_row(cache, scratch, size, i)
        riser = scratch.block[i]
        j = _best_faller(scratch, size, residual, riser, scratch.diagonal[i])
        _copy_row(cache, scratch, size, j)
        faller = scratch.block[j]
        up, down = members[i], members[j]
        curvature = max(scratch.diagonal[i] + scratch.diagonal[j] - 2 * riser[j], 1e-12)
        room_up, room_down = high[up] - coefficients[up], coefficients[down] - low[down]
        step = min((residual - scratch.residuals[j]) / curvature, room_up, room_down)
        coefficients[up] = high[up] if step == room_up else coefficients[up] + step
        coefficients[down] = low[down] if step == room_down else coefficients[down] - step
        _set_bars(problem, scratch, i)
        _set_bars(problem, scratch, j)
        n_steps += 1

    for k in range(size):
        change = coefficients[members[k]] - scratch.before[k]
        if change:
            values = cache.values[cache.slots[members[k]]]
            for row in range(len(residuals)):
                residuals[row] -= change * values[row]
    return n_steps


@kernel
def advance(problem: Problem, cache: Cache, scratch: Scratch, size: int) -> tuple[int, int]:
    """Run rounds while the cache holds the working set. Returns its size (0 when solved) and the work."""
    work = 0
    for _ in range(ROUNDS_PER_CALL):
        work += size + _round(problem, cache, scratch, size) if size else 0
        size = _choose(problem, scratch, size)
        n_missing = 0
        for k in range(size):
            n_missing += cache.slots[scratch.members[k]] < 0
        if n_missing or not size:
            break
    return size, work
