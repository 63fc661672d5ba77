"""The arrays that the forest's kernels read and write."""

from typing import NamedTuple

from fsframe import Array


class RareRows(NamedTuple):
    """For each column that is nearly always in one bin, the rows that are not."""

    usual: Array  # That bin, or -1 for any other column.
    starts: Array
    rows: Array


class Rows(NamedTuple):
    """Training rows, cut into parts. Part p is `members[starts[p] : starts[p + 1]]`."""

    codes: Array  # Bins, by column and then row.
    labels: Array
    members: Array
    starts: Array
    odds: Array  # The running share of each part's weight, beside `members`. Empty when unweighted.
    n_grids: int = 1  # The times that `codes` holds each column, binned in another way.


class Growth(NamedTuple):
    """How each tree grows."""

    tries: int  # The columns that a node tries.
    max_draws: int  # Of the bootstrap.
    least_split: int  # A node of fewer draws is a leaf.


class Nodes(NamedTuple):
    """Trees, laid end to end."""

    roots: Array
    column: Array  # LEAF, or the column that the node tests.
    left_bins: Array
    # For a split, its left child; the right one follows it. For a pure leaf, its class.
    # For a mixed leaf, the number of classes plus its row of `shares`.
    child: Array
    shares: Array


class Scratch(NamedTuple):
    random_state: Array
    drawn: Array
    entries: Array  # Two halves: a node's rows are in one, and its children's in the other.
    deviations: Array  # Beside the current node's entries: their targets, centred and in fixed point.
    candidates: Array  # The columns, shuffled as they are tried, and then one block of padding.
    histogram: Array  # By class, bin and lane. All zero between nodes.
    cumulative: Array  # Laid out like the histogram.
    lanes: Array
    present: Array  # The classes in the current node.
    pending: Array  # A stack of (node, first entry, end, tag).
    totals: Array  # The class counts of each pending node.
    # These three are empty unless columns are rare.
    listed: Array  # Laid out like `RareRows.rows`: those that the tree drew.
    visits: Array  # By column, how many those are.
    marks: Array  # By row: its node's tag, its draws and its deviation.
