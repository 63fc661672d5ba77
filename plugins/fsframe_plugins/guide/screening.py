"""Rank the features without the evaluator: by boosted trees and, on wide data, a linear model."""

import warnings

import numpy as np

from fsframe import Array, Search, filter_scores, quietly
from fsframe_plugins.guide.boosting import FULL_ROWS, Booster
from fsframe_plugins.guide.elimination import by_feature, places

MOST_FEATURES = 2000  # Of more, a chi-squared filter picks so many.
CELLS, ROW_RANGE = 2_500_000, (5_000, 50_000)  # The rows that are read.
CLASS_ROWS = 1000  # Unless a class has fewer.
KEPT_SHARE, KEPT_SHARE_OF_MANY, MANY = 0.6, 0.33, 64
FEWEST = 4
MEMORY = 0.25  # The say that earlier, wider fits keep. Many rows need none of that steadying.
LINEAR_COLUMNS = 500
LASSO_SHARE = 0.5  # Of the elastic net's penalty.


def can_screen(search: Search) -> bool:
    """An evaluator without a model may ignore the labels, and rare words do not suit small trees."""
    data = search.data
    are_words = data.schema.vocabulary is not None or (data.is_sparse and data.n_features > MOST_FEATURES)
    return search.trains_model and not are_words


def rank_folds(search: Search) -> Array:
    """The features' places by each fold's training rows, and last by all the rows."""
    rows = [*(fold.train for fold in search.folds), np.arange(search.data.n_rows)]
    *by_fold, ranks = search.workers.map(lambda seed: _rank(search, rows[seed], seed), range(len(rows)))
    if search.data.n_rows < search.data.n_features:  # One ranking of so few rows is partly luck.
        ranks = _pooled([*by_fold, ranks], search.limits.required)
    return np.array([*by_fold, ranks], np.int32)


def _rank(search: Search, rows: Array, seed: int) -> Array:
    """Each feature's place, from 0 for the best. It reads no other rows."""
    data, features, required = search.data, search.features, search.limits.required
    rng = np.random.default_rng(seed)
    rows = sample_rows(search, rows, rng)
    filtered = by_feature(search, filter_scores(data, rows), np.arange(data.n_features))
    order = np.lexsort((-filtered, ~required))
    size = min(len(order), max(MOST_FEATURES, required.sum()))
    read = np.flatnonzero(features.to_columns(places(order) < size))
    booster = Booster(data.select(read).take(rng.permutation(rows)), rng)

    memory = MEMORY * max(0, 1 - len(rows) / FULL_ROWS)
    evidence, owners = np.zeros(len(order)), features.owners[read]
    while size > required.sum():
        held = np.flatnonzero(places(order)[owners] < size)
        gains = booster.gains(held)
        evidence = memory * evidence + by_feature(search, gains / (gains.sum() or 1), read[held])
        order[:size] = order[:size][np.lexsort((-evidence[order[:size]], ~required[order[:size]]))]
        size = int(size * (KEPT_SHARE_OF_MANY if size > MANY else KEPT_SHARE))
        if size < FEWEST:
            break
    if data.n_rows >= data.n_features:
        return places(order)
    # With fewer rows than columns, trees mistake noise for interactions, and a linear model is steadier.
    linear = np.lexsort((-filtered, -by_feature(search, _path_lengths(booster), read)))
    return _pooled([places(order), places(order), places(linear)], required)


def _pooled(rankings: list[Array], required: Array) -> Array:
    """On a log scale, so that one ranking's blind spot cannot outvote the others."""
    return places(np.lexsort((np.log(2 + np.array(rankings)).sum(axis=0), ~required)))


def sample_rows(search: Search, rows: Array, rng: np.random.Generator) -> Array:
    """All of a rare class, and a share of the others."""
    most = np.clip(CELLS // min(search.data.n_features, MOST_FEATURES), *ROW_RANGE)
    return search.data.sample(search.data.thin_majority(rows, rng), most, CLASS_ROWS, rng)


def _path_lengths(booster: Booster) -> Array:
    """For each column, how long it stays in an elastic net as the penalty grows. Bins act as ranks do."""
    from sklearn.linear_model import enet_path  # Slow to import, and only wide data needs it.

    points = booster.codes - booster.codes.mean(axis=1, keepdims=True)
    points /= points.std(axis=1, keepdims=True) + 1e-12
    lengths = np.zeros(len(points))
    for targets, _ in booster.problems:
        centred = targets - targets.mean()
        strongest = np.argsort(-np.abs(points @ centred), kind="stable")[:LINEAR_COLUMNS]
        with (
            quietly(),
            warnings.catch_warnings(action="ignore"),
        ):  # The order matters here, and not convergence.
            path = enet_path(points[strongest].T, centred, l1_ratio=LASSO_SHARE, eps=0.02, tol=1e-3)[1]
        lengths[strongest] += np.count_nonzero(path, axis=1) + np.tanh(np.abs(path[:, -1]))
    return lengths
