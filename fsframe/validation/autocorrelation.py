"""Rows that follow each other in time are alike, so an interval resamples stretches of them."""

from dataclasses import replace

import numpy as np

from fsframe.arrays import Array
from fsframe.evaluation.targets import Targets

INDEPENDENT = 1.5  # A shorter correlation time counts as none.
BLOCK_TIMES = 4  # A block's length, in correlation times.
LEAST_BLOCKS = 5


def in_time_blocks(tested: Targets, order: Array) -> Targets:
    """The targets, in blocks of successive rows as long as their autocorrelation calls for."""
    rows = target_correlation_time(tested, order)
    if rows < INDEPENDENT:
        return tested
    n_blocks = max(LEAST_BLOCKS, int(len(order) / (BLOCK_TIMES * rows)))
    blocks = np.argsort(np.argsort(order, kind="stable")) * n_blocks // len(order)
    firsts = np.full(tested.units.max() + 1, n_blocks)
    np.minimum.at(firsts, tested.units, blocks)
    # A group goes into the block of its first row, unless the groups last so long that few blocks are left.
    if np.bincount(firsts[tested.units]).max() <= 2 * len(order) / LEAST_BLOCKS:
        blocks = firsts[tested.units]
    return replace(tested, time_blocks=np.unique(blocks, return_inverse=True)[1])


def target_correlation_time(tested: Targets, order: Array) -> float:
    targets = tested.perfect_outputs if len(tested.classes) else _ranks(tested.labels)
    return correlation_time(targets[np.argsort(order, kind="stable")].astype(float))


def _ranks(targets: Array) -> Array:
    """The targets' ranks, as a column. A few large values would otherwise hide the pattern in the rest."""
    return np.searchsorted(np.sort(targets), targets)[:, np.newaxis]


def correlation_time(series: Array) -> float:
    """How many successive rows are worth one independent row, by Geyer's initial positive sequence."""
    n_rows = len(series)
    power = sum(np.abs(np.fft.rfft(column - column.mean(), 2 * n_rows)) ** 2 for column in series.T)
    covariances = np.fft.irfft(power)[: n_rows // 2 * 2]
    pairs = covariances.reshape(-1, 2).sum(axis=1) / covariances[0]
    positive = np.minimum.accumulate(pairs).clip(0)
    return float(2 * positive.sum() - 1)
