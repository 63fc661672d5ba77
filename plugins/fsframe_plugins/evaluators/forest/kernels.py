"""The compiled loops that grow trees on binned columns and send rows down them.

A row in a node is one 64-bit *entry*: its number, its class and how often the bootstrap drew it.
A split is a 64-bit set of the bins that go left, which also says where missing values go.

For regression, `targets` is an array and not None, and numba compiles that case apart. All rows are then
of class 0, and the histogram's class 1 holds the sums of their targets. Likewise, `rare` is None unless
most columns are.
"""

from typing import Any

import numpy as np

from fsframe import Array
from fsframe_plugins._shared.jit import inlined, kernel
from fsframe_plugins._shared.simd import LANES, load, lowest_bit, spread, store, where_greater
from fsframe_plugins.evaluators.forest.layout import Growth, Nodes, RareRows, Rows, Scratch

BINS = 64
MISSING = BINS - 1  # The last bin holds missing values.
LEAF = -1
MAX_CLASSES = 2**8  # The class and the number of draws must fit their fields in an entry.
MAX_DRAWS = 2**24 - 1
SMALL_GAIN = 3.0  # About the most that a split gains by chance.
FIXED_POINT = 2.0**28  # A node's targets are scaled so that their sizes sum to this, and then rounded.
CELLS = BINS * LANES  # The histogram cells of one class.
TAG, DRAWS, DEVIATION = range(3)  # A row's marks.
MANY_ENTRIES = 8  # In a smaller node, looking up rare rows saves nothing.

u64: Any = np.uint64  # An unsigned index spares numba its check for a negative one.
i64: Any = np.int64


@inlined
def _random_bits(state: Array) -> Any:
    """32 random bits, from SplitMix64."""
    state[0] += u64(0x9E3779B97F4A7C15)
    mixed = (state[0] ^ (state[0] >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    return ((mixed ^ (mixed >> u64(27))) * u64(0x94D049BB133111EB)) >> u64(32)


@inlined
def _random_below(state: Array, n: int) -> Any:
    return (_random_bits(state) * u64(n)) >> u64(32)


@inlined
def _random_by_odds(state: Array, odds: Array) -> Any:
    point = _random_bits(state) / 2.0**32
    low, span = u64(0), u64(len(odds))
    while span > 1:
        half = span >> u64(1)
        low += half * u64(odds[low + half - u64(1)] <= point)
        span -= half
    return low


@inlined
def _row(entry: Any) -> Any:
    return u64(entry) & u64(0xFFFFFFFF)


@inlined
def _bootstrap(rows: Rows, part: int, max_draws: int, scratch: Scratch) -> Any:
    """Draw the root's entries and class counts. Returns the number of entries."""
    members = rows.members[rows.starts[part] : rows.starts[part + 1]]
    odds = rows.odds[rows.starts[part] : rows.starts[part + 1]]
    drawn, state, n = scratch.drawn, scratch.random_state, len(members)
    for i in range(n):
        drawn[i] = 0
    for _ in range(min(n, max_draws)):
        drawn[_random_by_odds(state, odds) if len(odds) else _random_below(state, n)] += 1
    used = u64(0)
    for i in range(n):
        row = members[i]
        scratch.entries[used] = u64(row) | u64(rows.labels[row]) << u64(32) | u64(drawn[i]) << u64(40)
        used += u64(drawn[i] != 0)
    for label in range(scratch.totals.shape[1]):
        scratch.totals[0, label] = 0
    for i in range(used):
        entry = scratch.entries[i]
        scratch.totals[0, (entry >> u64(32)) & u64(0xFF)] += i64(entry >> u64(40))
    return i64(used)


@inlined
def _draws(entry: Any) -> Any:
    return np.int32(entry >> u64(40))


@inlined
def _mean(targets: Array, entries: Array, size: int) -> float:
    first, excess = targets[_row(entries[0])], 0.0  # From the first, so that equal targets give it exactly.
    for i in range(len(entries)):
        excess += (targets[_row(entries[i])] - first) * _draws(entries[i])
    return first + excess / size


@inlined
def _centre(targets: Array, entries: Array, size: int, deviations: Array) -> float:
    """Fill in the deviations. Returns what one step of them is worth, which is 0 if the targets are equal."""
    mean, total = _mean(targets, entries, size), 0.0
    for i in range(len(entries)):
        total += abs(targets[_row(entries[i])] - mean) * _draws(entries[i])
    scale = FIXED_POINT / total if total > 1e-100 else 0.0
    for i in range(len(entries)):
        deviations[i] = np.int32((targets[_row(entries[i])] - mean) * _draws(entries[i]) * scale)
    return 1 / scale if scale else 0.0


@inlined
def _count(codes: Array, targets: Any, entries: Array, block: Array, width: int, scratch: Scratch) -> Any:
    """Fill the histogram for the first `width` columns of a block. Returns the set of bins in use."""
    # A tuple stays in registers, where an array would be read again after every store.
    columns = (block[0], block[1], block[2], block[3], block[4], block[5], block[6], block[7])
    histogram, occupied = scratch.histogram, u64(0)
    for i in range(len(entries)):
        entry, deviation = entries[i], scratch.deviations[i]
        first_cell, copies = ((entry >> u64(32)) & u64(0xFF)) * u64(CELLS), _draws(entry)
        for lane in range(LANES):  # A fixed count, so that the loop is unrolled.
            if lane == width:
                break
            code = u64(codes[columns[lane], _row(entry)])
            histogram[first_cell + code * u64(LANES) + u64(lane)] += copies
            if targets is not None:
                histogram[u64(CELLS) + code * u64(LANES) + u64(lane)] += deviation
            occupied |= u64(1) << code
    return occupied


@inlined
def _mark(entries: Array, tag: int, marks: Array) -> None:
    for i in range(len(entries)):
        marks[_row(entries[i]), TAG], marks[_row(entries[i]), DRAWS] = tag, _draws(entries[i])


@inlined
def _list_drawn(rare: RareRows, tag: int, scratch: Scratch) -> None:
    """Keep the unusual rows that this tree drew, at the start of each column's own stretch."""
    for column in scratch.candidates[:-LANES]:
        end = rare.starts[column]
        for row in rare.rows[end : rare.starts[column + 1]]:
            scratch.listed[u64(end)] = row
            end += scratch.marks[row, TAG] == tag
        scratch.visits[column] = end - rare.starts[column] if rare.usual[column] >= 0 else len(scratch.marks)


@inlined
def _are_rare(block: Array, n_entries: int, scratch: Scratch) -> bool:
    """Whether these columns have so few unusual rows that those are quicker to count than the entries."""
    if n_entries < MANY_ENTRIES:
        return False
    visits = 0
    for column in block:
        visits += min(scratch.visits[column], n_entries)
    return 2 * visits < len(block) * n_entries


@inlined
def _count_rare(
    rows: Rows, rare: RareRows, targets: Any, entries: Array, block: Array, depth: int, scratch: Scratch
) -> Any:
    """As `_count`. Every entry starts in a column's usual bin, and the unusual ones are then moved."""
    histogram, marks, totals = scratch.histogram, scratch.marks, scratch.totals[depth]
    tag, occupied, deviations = scratch.pending[depth, 3], u64(0), 0
    if targets is not None:
        for i in range(len(entries)):
            deviations += scratch.deviations[i]
            marks[_row(entries[i]), DEVIATION] = scratch.deviations[i]
    for lane, column in enumerate(block):
        is_listed = scratch.visits[column] < len(entries)
        usual, others = max(0, rare.usual[column]) * LANES + lane, len(entries)
        for label in range(len(totals)):
            histogram[u64(label * CELLS + usual)] += totals[label]
        histogram[u64(CELLS + usual)] += deviations
        listed = scratch.listed[rare.starts[column] :]
        for i in range(min(scratch.visits[column], len(entries))):
            row = u64(listed[i]) if is_listed else _row(entries[i])
            if marks[row, TAG] != tag:
                continue
            code = rows.codes[column, row]
            cell, first_cell = code * LANES + lane, rows.labels[row] * CELLS
            histogram[u64(first_cell + cell)] += marks[row, DRAWS]
            histogram[u64(first_cell + usual)] -= marks[row, DRAWS]
            if targets is not None:
                histogram[u64(CELLS + cell)] += marks[row, DEVIATION]
                histogram[u64(CELLS + usual)] -= marks[row, DEVIATION]
            occupied, others = occupied | u64(1) << u64(code), others - 1
        occupied |= u64(others > 0) << u64(usual // LANES)
    return occupied


@inlined
def _retag(scratch: Scratch, depth: int, new_tag: int) -> None:
    """Of two children on top of the stack, the larger keeps their parent's tag."""
    pending = scratch.pending
    pending[depth + 1, 3] = pending[depth, 3]
    smaller = depth + (pending[depth + 1, 2] - pending[depth + 1, 1] < pending[depth, 2] - pending[depth, 1])
    pending[smaller, 3] = new_tag
    _mark(scratch.entries[pending[smaller, 1] : pending[smaller, 2]], new_tag, scratch.marks)


@inlined
def _take_bin(scratch: Scratch, cell: int, before: Any, clear: bool) -> Any:
    """Move one bin of one class to the left side, in every lane."""
    left = before + load(scratch.histogram, cell)
    store(scratch.cumulative, cell, left)
    if clear:
        store(scratch.histogram, cell, spread(0))
    return left


@inlined
def _scan(
    scratch: Scratch, targets: Any, totals: Array, present: Array, size: int, bins: Any, missing_left: int
) -> Any:
    """The purest cut in any lane, as (purity, lane, last bin on the left).

    Purity is the sum over both sides of (squared class counts / size), so the purest cut has the
    largest Gini gain. A cut with an empty side gives 0 / 0, which never compares as greater.
    For regression, purity is 1 plus the fall in squared error.
    """
    # Two classes run in registers; any more go through memory.
    a, b = present[0], present[1]
    total_a, total_b, total = spread(totals[a]), spread(totals[b]), spread(size)
    left_a = left_b = best = best_cut = spread(0)
    positions = bins << u64(missing_left) | u64(missing_left)  # Rotates the missing bin to the front.
    previous = -1
    while positions:
        cut = lowest_bit(positions) - missing_left
        positions &= positions - u64(1)
        cell = (cut & MISSING) * LANES
        left_a = _take_bin(scratch, a * CELLS + cell, left_a, not missing_left)
        left_b = _take_bin(scratch, b * CELLS + cell, left_b, not missing_left)
        right_a, right_b = total_a - left_a, total_b - left_b
        left = left_a + left_b
        left_squares = left_a * left_a + left_b * left_b
        right_squares = right_a * right_a + right_b * right_b
        for k in range(2, len(present)):
            c = present[u64(k)]
            before = load(scratch.cumulative, c * CELLS + previous) if previous >= 0 else spread(0)
            left_c = _take_bin(scratch, c * CELLS + cell, before, not missing_left)
            right_c = spread(totals[c]) - left_c
            left = left + left_c
            left_squares = left_squares + left_c * left_c
            right_squares = right_squares + right_c * right_c
        previous, right = cell, total - left
        if targets is None:
            purity = (left_squares * right + right_squares * left) / (left * right)
        else:
            sides = left_a * right_a
            purity = where_greater(sides, spread(0), left_b * left_b * total / sides + spread(1), spread(0))
        best_cut = where_greater(purity, best, spread(cut), best_cut)
        best = where_greater(purity, best, purity, best)

    store(scratch.lanes, 0, best)
    store(scratch.lanes, LANES, best_cut)
    winner, top = 0, scratch.lanes[0]
    for lane in range(1, LANES):
        if scratch.lanes[lane] > top:
            winner, top = lane, scratch.lanes[lane]
    return top, winner, i64(scratch.lanes[u64(LANES + winner)])


@inlined
def _best_split(
    rows: Rows, rare: Any, targets: Any, entries: Array, growth: Growth, depth: int, scratch: Scratch
) -> Any:
    """The best split among a few random columns, as (Gini gain, column, last left bin, missing go left).

    More columns are tried while all so far are constant. The column is LEAF when no split exists.
    The left side's class counts are put on the stack above the node's own.
    """
    totals, candidates, tries = scratch.totals[depth], scratch.candidates, growth.tries
    size = squares = n_present = 0
    for label in range(len(totals)):
        scratch.present[u64(n_present)] = label
        n_present += totals[label] > 0
        size += totals[label]
        squares += totals[label] * totals[label]
    if size < growth.least_split or len(entries) == 1:
        return 0.0, LEAF, 0, 0
    perfect, step = float(size), 1.0  # No later column can beat a perfect split.
    if targets is not None:
        perfect, step = np.inf, _centre(targets, entries, size, scratch.deviations)
        scratch.present[1], n_present = 1, 1 + (step > 0)
    if n_present == 1:
        return 0.0, LEAF, 0, 0
    if targets is not None and len(entries) == 2:
        perfect = 1.0  # Any split of two rows is.

    present, n_columns, tried = scratch.present[:n_present], len(candidates) - LANES, 0
    best, best_column, best_cut, best_side = np.float32(0), LEAF, 0, 0
    while tried < n_columns and (tried < tries or best_column == LEAF) and best < perfect:
        width = min(LANES, (tries if tried < tries else n_columns) - tried)
        for slot in range(tried, tried + width):
            pick = u64(slot) + _random_below(scratch.random_state, n_columns - slot)
            candidates[u64(slot)], candidates[pick] = candidates[pick], candidates[u64(slot)]
        bins = u64(0)
        if rare is not None:
            block = candidates[tried : tried + width]
            if _are_rare(block, len(entries), scratch):
                bins = _count_rare(rows, rare, targets, entries, block, depth, scratch)
        if not bins:
            bins = _count(rows.codes, targets, entries, candidates[tried:], width, scratch)
        # With missing values, scan with them on the left and then on the right.
        for missing_left in range(i64(bins >> u64(MISSING)), -1, -1):
            purity, lane, cut = _scan(scratch, targets, totals, present, size, bins, missing_left)
            if purity > best:
                best, best_cut, best_side = purity, cut, missing_left
                best_column = i64(candidates[u64(tried + lane)])
                for label in range(len(totals)):
                    left = scratch.cumulative[u64(label * CELLS + (cut & MISSING) * LANES + lane)]
                    scratch.totals[depth + 1, label] = i64(left) if totals[label] else 0
        tried += width
    # Two even classes have half the Gini impurity that a standardised target has variance.
    gain = best - squares / size if targets is None else best * step**2 / 2
    return max(0.0, gain), best_column, best_cut, best_side


@inlined
def _left_bins(cut: int, missing_left: int) -> Any:
    return (u64(1) << u64(cut + 1)) - u64(1) | u64(missing_left) << u64(MISSING)


@inlined
def _descend(codes: Array, left_bins: Any, child: int, entries: Array, pending: Array, depth: int) -> Any:
    """Replace the node on top of the stack with its two children. Returns the set of bins it held."""
    start, end, half = pending[depth, 1], pending[depth, 2], len(entries) // 2
    target = start + half if start < half else start - half
    source, seen = entries[start:end], u64(0)
    left, right = u64(target), u64(target + len(source) - 1)
    for i in range(len(source)):
        entry = source[i]
        code = u64(codes[_row(entry)])
        seen |= u64(1) << code
        # Write to both ends and advance one, since a branch here would be a coin toss.
        entries[left] = entries[right] = entry
        goes_left = (left_bins >> code) & u64(1)
        left += goes_left
        right += goes_left - u64(1)
    pending[depth, 0], pending[depth, 1], pending[depth, 2] = child + 1, left, target + len(source)
    pending[depth + 1, 0], pending[depth + 1, 1], pending[depth + 1, 2] = child, target, left
    return seen


@inlined
def _place_unseen_bins(cut: int, missing_left: int, seen: Any, left_is_larger: bool) -> Any:
    """Cut midway between the sides. Missing values that training never met join the larger side."""
    above = (seen & ~(u64(1) << u64(MISSING))) >> u64(cut + 1)
    if cut >= 0 and above:
        cut += lowest_bit(above) // 2
    return _left_bins(cut, missing_left if seen >> u64(MISSING) else i64(left_is_larger))


@inlined
def _close_leaf(nodes: Nodes, node: int, totals: Array, targets: Any, entries: Array, n_mixed: int) -> int:
    """Record a leaf's class shares. Returns the new number of mixed leaves."""
    if targets is not None:  # As two shares that sum to 1, a mean is voted on like any other leaf.
        mean = _mean(targets, entries, totals[0])
        nodes.child[node], nodes.shares[n_mixed, 0], nodes.shares[n_mixed, 1] = 2 + n_mixed, 1 - mean, mean
        return n_mixed + 1
    size = commonest = 0
    for label in range(len(totals)):
        size += totals[label]
        commonest = label if totals[label] > totals[u64(commonest)] else commonest
    if totals[u64(commonest)] == size:
        nodes.child[node] = commonest
        return n_mixed
    nodes.child[node] = len(totals) + n_mixed
    for label in range(len(totals)):
        nodes.shares[n_mixed, label] = totals[label] / size
    return n_mixed + 1


@inlined
def _next_grid(candidates: Array, n_columns: int, n_grids: int) -> None:
    """Have each candidate stand for the same column in the next grid."""
    for i in range(len(candidates) - LANES):
        candidates[i] = (candidates[i] + n_columns // n_grids) % n_columns


@kernel
def grow(
    rows: Rows,
    rare: Any,
    targets: Any,
    parts: Array,
    seeds: Array,
    growth: Growth,
    nodes: Nodes,
    gains: Array,
    scratch: Scratch,
) -> tuple[int, int]:
    """Grow one whole tree per seed, each on its part. Returns the numbers of nodes and mixed leaves."""
    pending, totals = scratch.pending, scratch.totals
    n_nodes = n_mixed = 0
    for tree in range(len(seeds)):
        scratch.random_state[0] = seeds[tree]
        nodes.roots[tree] = n_nodes
        if rows.n_grids > 1:
            _next_grid(scratch.candidates, len(rows.codes), rows.n_grids)
        n_entries = _bootstrap(rows, parts[tree], growth.max_draws, scratch)
        pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = n_nodes, 0, n_entries, n_nodes
        if rare is not None:
            _mark(scratch.entries[:n_entries], n_nodes, scratch.marks)
            _list_drawn(rare, n_nodes, scratch)
        n_nodes += 1
        depth = 0
        while depth >= 0:
            node, entries = u64(pending[depth, 0]), scratch.entries[pending[depth, 1] : pending[depth, 2]]
            gain, column, cut, missing_left = _best_split(
                rows, rare, targets, entries, growth, depth, scratch
            )
            nodes.column[node], nodes.left_bins[node] = column, 0
            if column == LEAF:
                n_mixed = _close_leaf(nodes, node, totals[depth], targets, entries, n_mixed)
                depth -= 1
                continue
            left_bins = _left_bins(cut, missing_left)
            seen = _descend(rows.codes[column], left_bins, n_nodes, scratch.entries, pending, depth)
            if rare is not None:
                _retag(scratch, depth, n_nodes)
            left_excess = 0
            for label in range(totals.shape[1]):
                totals[depth, label] -= totals[depth + 1, label]
                left_excess += totals[depth + 1, label] - totals[depth, label]
            nodes.left_bins[node] = _place_unseen_bins(cut, missing_left, seen, left_excess > 0)
            nodes.child[node] = n_nodes
            gains[0, column] += gain
            gains[1, column] += min(gain, SMALL_GAIN)
            n_nodes += 2
            depth += 1
    return n_nodes, n_mixed


@inlined
def _add_leaf(votes: Array, rows: Array, leaf: int, shares: Array) -> None:
    if leaf < len(votes):
        for i in range(len(rows)):
            votes[u64(leaf), rows[i]] += np.float32(1)
        return
    for label in range(len(votes)):
        share = shares[u64(leaf - len(votes)), label]
        for i in range(len(rows)):
            votes[label, rows[i]] += share


@kernel
def vote(codes: Array, nodes: Nodes, votes: Array, rows: Array, pending: Array) -> None:
    """Add every tree's class shares to `votes`, which is by class and then row."""
    n_rows, block = codes.shape[1], len(rows) // 2
    for first in range(0, n_rows, block):
        count = min(block, n_rows - first)
        for tree in range(len(nodes.roots)):
            for i in range(count):
                rows[i] = first + i
            pending[0, 0], pending[0, 1], pending[0, 2] = nodes.roots[tree], 0, count
            depth = 0
            while depth >= 0:
                node, start, end = u64(pending[depth, 0]), pending[depth, 1], pending[depth, 2]
                column, child = nodes.column[node], i64(nodes.child[node])
                if column != LEAF and start < end:
                    _descend(codes[column], nodes.left_bins[node], child, rows, pending, depth)
                    depth += 1
                    continue
                if start < end:
                    _add_leaf(votes, rows[start:end], child, nodes.shares)
                depth -= 1
