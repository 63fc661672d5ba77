"""Estimate how often each row of a table would recur by chance, from its values alone."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.slicing import BLOCK_CELLS

MOST_PARTS = 64  # A wider table is judged by this many blocks of columns.
PRIOR_ROWS = 4  # The weight of a value's overall share, against its share among rows that agree so far.


def twins_by_chance(values: Array, columns: Array, distinct: Array, counts: Array) -> Array:
    """For each distinct row, how many others would equal it: the highest of three estimates."""
    by_neighbours = (_twins_by_neighbours(values, columns, distinct, counts, n_blocks) for n_blocks in (2, 5))
    return np.max([_twins_by_columns(values, columns, distinct), *by_neighbours], axis=0)


def hash_rows(values: Array, columns: Array) -> Array:
    """A sum over the columns, so that subtracting one column's hash leaves that of the others."""
    total, width = np.zeros(len(values), np.uint64), max(1, BLOCK_CELLS // len(values))
    for some in np.split(columns, range(width, len(columns), width)):
        with np.errstate(over="ignore"):  # A copy may have passed through float32.
            cells = values.T[some].astype(np.float32).astype(np.float64) + 0.0  # One spelling for 0 and NaN.
        cells[np.isnan(cells)] = np.nan
        bits = cells.view(np.uint64)
        bits += (some.astype(np.uint64)[:, np.newaxis] + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            bits ^= bits >> np.uint64(31)
            bits *= np.uint64(factor)
        total += (bits ^ (bits >> np.uint64(31))).sum(axis=0)
    return total


def _twins_by_columns(values: Array, columns: Array, distinct: Array) -> Array:
    """From each row's probability.

    That is built up a column at a time, from the other distinct rows that agree with the row so far.
    So correlated columns are not taken for independent evidence, and copies do not explain themselves.
    """
    twins, cells = np.full(len(distinct), float(len(values))), np.zeros(len(distinct), np.intp)
    for codes in _parts(values, columns, distinct):
        finer = pd.factorize(cells * (codes.max() + 1) + codes)[0]
        if finer.max() == cells.max() and codes.max() < len(distinct) / 2:
            continue  # It has few values, and they follow from the earlier columns.
        overall = (np.bincount(codes)[codes] - 0.5) / len(distinct)
        agreeing, peers = np.bincount(finer)[finer] - 1, np.bincount(cells)[cells] - 1
        twins, cells = twins * (agreeing + PRIOR_ROWS * overall) / (peers + PRIOR_ROWS), finer
        if twins.max() * len(values) < 0.01:
            break
    return twins


def _twins_by_neighbours(
    values: Array, columns: Array, distinct: Array, counts: Array, n_blocks: int
) -> Array:
    """From the rows that differ in just one block of columns. Chance gives such near misses too."""
    blocks = [
        hash_rows(values, some)[distinct] for some in np.array_split(columns, min(n_blocks, len(columns)))
    ]
    whole, estimates = np.sum(blocks, axis=0), []
    for block in blocks:
        own, rest = pd.factorize(block)[0], pd.factorize(whole - block)[0]
        n_alike, n_near = (np.bincount(codes, counts)[codes] - counts for codes in (own, rest))
        estimates.append(n_near * n_alike / np.maximum(len(values) - n_alike - counts, 1))
    return np.mean(estimates, axis=0)


def _parts(values: Array, columns: Array, rows: Array) -> Iterator[Array]:
    for some in np.array_split(columns, min(len(columns), MOST_PARTS)):
        yield pd.factorize(hash_rows(values, some)[rows])[0]
