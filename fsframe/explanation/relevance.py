"""Which columns are related to the target, at a false discovery rate (Benjamini and Hochberg, 1995).

Each column takes up to four tests. Its p-value is the least of theirs, each divided by the test's share of
the error rate, which is Bonferroni's rule with weights.
"""

import math

import numpy as np
from scipy import special, stats

from fsframe.arrays import Array
from fsframe.data.dataset import Dataset
from fsframe.data.normal_scores import normal_scores
from fsframe.explanation.score_tests import ScoreTests

# The shares sum to under 1, which leaves room for the error of p-values that come from a normal curve.
TREND, ADJUSTED_TREND, LEVELS, PAIR = 0.2, 0.35, 0.1, 0.15
ALL_BUT_PAIR = TREND + ADJUSTED_TREND + LEVELS
CELLS, ROW_RANGE = 30_000_000, (10_000, 200_000)
CLASS_ROWS = 1000  # A sample of the rows keeps so many of each class.
RARE_SHARE = 0.25  # Of the rows. A sparse column with fewer values is tested only for being there.
TIED_SHARE = 0.2  # Where more rows than this share a value, the scores are not normal.
STRONG_P = 0.01  # After Bonferroni's correction, for a column to be adjusted for.
MOST_ADJUSTED, ROWS_PER_ADJUSTED = 30, 20
PAIR_PRODUCTS, MOST_PAIRED = 2e10, 3000


def q_values(data: Dataset, seed: int) -> Array:
    """For each column, the lowest false discovery rate at which it is called relevant."""
    is_rare = np.zeros(data.n_features, bool)
    if data.is_sparse:
        is_rare = np.diff(data.values.indptr) < RARE_SHARE * data.n_rows
        is_rare &= ~data.schema.is_categorical
    rows = _sample(data, int((~is_rare).sum()), seed)
    tests, targets, p_values = ScoreTests(data, rows), _targets(data, rows), np.ones(data.n_features)
    if is_rare.any():
        presence = (data.values[:, is_rare][rows] != 0).T
        p_values[is_rare] = tests.of_flags(presence, targets) / ALL_BUT_PAIR
    if not is_rare.all():
        p_values[~is_rare] = _p_values(data, np.flatnonzero(~is_rare), rows, tests, targets)
    return stats.false_discovery_control(p_values.clip(0, 1))


def _p_values(data: Dataset, columns: Array, rows: Array, tests: ScoreTests, targets: Array) -> Array:
    scores, plain = normal_scores(data, columns, rows), tests.centred(targets)
    is_unusual = scores != np.median(scores, axis=1, keepdims=True)
    is_flag = is_unusual.mean(axis=1) < 0.5
    ordered = np.sort(scores, axis=1)
    tie = max(1, int(TIED_SHARE * len(rows)))
    are_normal = (ordered[:, tie:] - ordered[:, :-tie]).min(axis=1) > 0
    trend = tests.of_terms(scores, plain, are_normal)
    if is_flag.any():
        trend[is_flag] = tests.of_flags(is_unusual[is_flag], targets)
    levels = np.concatenate([tests.of_levels(block, plain) for _, block in data.levels(columns, rows)])
    # Without the strong columns' part of the target, a weak one stands out of less noise.
    strong = np.argsort(trend, kind="stable")[: min(MOST_ADJUSTED, len(rows) // ROWS_PER_ADJUSTED)]
    known = scores[strong[trend[strong] < STRONG_P / data.n_features]].T
    adjusted = tests.centred(targets - known @ np.linalg.lstsq(known, targets)[0])
    p_values = np.minimum.reduce(
        [trend / TREND, tests.of_terms(scores, adjusted, are_normal) / ADJUSTED_TREND, levels / LEVELS]
    )
    by_levels = np.minimum(levels / (LEVELS + ADJUSTED_TREND), trend / TREND)
    p_values = np.where(data.schema.is_categorical[columns], by_levels, p_values)
    affordable = math.isqrt(int(PAIR_PRODUCTS / targets.size))
    paired = np.argsort(p_values, kind="stable")[: min(MOST_PAIRED, affordable)]
    # Every column had a chance to be the partner, since the paired ones were picked by the target.
    by_pair = _best_product(scores[paired], adjusted, tests) * len(columns)
    p_values[paired] = np.minimum(p_values[paired], by_pair / PAIR)
    return p_values


def _best_product(scores: Array, residuals: Array, tests: ScoreTests) -> Array:
    """Each column's p-value in the product, with another or itself, that follows the residuals best."""
    points, strengths = scores.astype(np.float32), np.zeros((len(scores), len(scores)), np.float32)
    for own in residuals.T / np.maximum(np.linalg.norm(residuals, axis=0), 1e-12)[:, np.newaxis]:
        strengths = np.maximum(strengths, np.abs((points * own.astype(np.float32)) @ points.T))
    return tests.of_terms(scores * scores[strengths.argmax(axis=1)] * scores.shape[1], residuals)


def _targets(data: Dataset, rows: Array) -> Array:
    """By row: a regression target's normal scores, or whether it is of each class. Of two, one will do."""
    labels = data.labels[rows]
    if not data.classes:
        return special.ndtri(stats.rankdata(labels) / (len(rows) + 1))[:, np.newaxis]
    present = np.unique(labels)
    return (labels[:, np.newaxis] == (present[1:] if len(present) == 2 else present)).astype(float)


def _sample(data: Dataset, n_columns: int, seed: int) -> Array:
    most = np.clip(CELLS // max(1, n_columns), *ROW_RANGE)
    return data.sample(np.arange(data.n_rows), most, CLASS_ROWS, np.random.default_rng(seed))
