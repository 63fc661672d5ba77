"""Permutation importance: what the score loses when a feature is shuffled, on rows the model never saw."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Mask
from fsframe.config.plan import FitSettings
from fsframe.data.dataset import Dataset
from fsframe.data.features import Features
from fsframe.data.sparse import as_columns, as_dense
from fsframe.data.text.idf import weighted
from fsframe.errors import Blame
from fsframe.evaluation.checked_evaluator import CheckedModel
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.racing import thinned
from fsframe.evaluation.targets import Targets, can_pool
from fsframe.search.cache import EvaluationCache
from fsframe.validation.autocorrelation import in_time_blocks
from fsframe.validation.splits import Splits

MOST_COLUMNS = 1000  # The work grows with their square.
CELLS, ROW_RANGE = 20_000_000, (300, 5000)  # What is predicted, over all features.
ENOUGH_ROWS, ENOUGH_CLASS_ROWS = 1000, 150  # To test on, and of the second largest class.
CLASS_ROWS = 100  # A sample of the rows keeps so many of each class.
REPEATED_ROWS, MOST_REPEATS = 600, 4  # Few rows are shuffled several times.
BATCH_CELLS = 2_000_000
RESAMPLES, T_VALUE = 30, 2.045  # For a 95% interval from a standard error of so many resamples.


class Losses(NamedTuple):
    """By selected column. The columns of a group are shuffled together, and each has the group's loss."""

    values: Array
    margins: Array  # Half of each 95% interval.
    shares: Array  # Of the losses above 0. A group's share is split between its columns.


class Changes(NamedTuple):
    """The rows that shuffling a feature changes. Of a word or a flag, those are few."""

    features: Array
    rows: Array
    cells: Array


def measure_losses(
    splits: Splits,
    features: Features,
    selected: Mask,
    fitting: FitSettings,
    workers: Workers,
    cache: EvaluationCache,
) -> Losses | None:
    """The losses of the last search's columns. None if there are too many, or the metric gives no number."""
    if selected.sum() > MOST_COLUMNS:
        return None
    owners = np.unique(features.owners[selected], return_inverse=True)[1]

    def work_out() -> Array:
        return _losses(splits, np.flatnonzero(selected), owners, fitting, workers)

    values, errors = cache.outputs("losses", selected[np.newaxis], work_out)
    if not np.isfinite([values, errors]).all():
        return None
    gains = values.clip(0) if values.any() else np.ones(len(values))  # Any one may give a perfect score.
    return Losses(
        values[owners], T_VALUE * errors[owners], (gains / (gains.sum() or 1) / np.bincount(owners))[owners]
    )


def _losses(splits: Splits, columns: Array, owners: Array, fitting: FitSettings, workers: Workers) -> Array:
    """Each feature's loss, and in a second row its standard error."""
    evaluator, seed, rng = fitting.evaluator.for_search(), fitting.seed, np.random.default_rng(fitting.seed)
    data, unseen, trains, tests = _rows(splits, columns, seed)
    unseen, tests = _sampled(unseen, tests, owners.max() + 1, rng)
    repeats = int(np.clip(REPEATED_ROWS // sum(map(len, tests)), 1, MOST_REPEATS))

    def predict_fold(fold: int) -> list[Array]:
        model, own = evaluator.fit(data.take(trains[fold]), seed, workers), unseen.take(tests[fold])
        shuffler = np.random.default_rng([seed, 5, fold])
        return [_shuffled_outputs(model, own, owners, shuffler, workers) for _ in range(repeats)]

    # An evaluator that holds the GIL expects a process to itself, so it gets no second thread.
    by_fold = (map if evaluator.holds_gil else workers.map)(predict_fold, range(len(tests)))
    outputs = np.concatenate([each for own in by_fold for each in own], axis=1)
    repeated = [rows for rows in tests for _ in range(repeats)]
    tested = Targets.of_folds(unseen, repeated, can_pool(unseen, tests))
    if unseen.order is not None:
        tested = in_time_blocks(tested, unseen.order[np.concatenate(repeated)])
    draws = [tested.weights, *tested.draws(RESAMPLES, seed)]
    with Blame(fitting.metric.name, "on shuffled columns", noun="metric"):
        measures = (fitting.metric.measure(tested, each, width=len(columns)) for each in outputs)
        whole, *shuffled = np.array([list(map(measure, draws)) for measure in measures])
    losses = whole - np.array(shuffled)
    # Resampling sees no spread in one group, or in a class of a row or two.
    fewest = np.sort(tested.units_by_class)[-2:].min()
    hidden = losses[:, 0] / max(fewest, 1)
    return np.array([losses[:, 0], np.hypot(losses[:, 1:].std(axis=1, ddof=1), hidden)])


def _rows(splits: Splits, columns: Array, seed: int) -> tuple[Dataset, Dataset, list[Array], list[Array]]:
    """The data to train on, the data to test on, and the rows of each in every fold.

    They are the validation's, where the last search never saw those. Otherwise they are its own folds.
    """
    data = weighted(splits.table_for(-1).data)
    if (test := splits.unseen(len(splits.outer), data)) is not None:
        return data.select(columns), test.select(columns), [np.arange(data.n_rows)], [np.arange(test.n_rows)]
    data = data.select(columns)
    folds = splits.outer if splits.method == "holdout" else splits.whole
    enough = max(ENOUGH_ROWS / data.n_rows, ENOUGH_CLASS_ROWS / data.minority_rows)
    folds = folds[-math.ceil(enough * len(folds)) :]  # Each costs a fit.
    return data, data, [fold.train for fold in thinned(data, folds, seed)], [fold.test for fold in folds]


def _sampled(
    data: Dataset, tests: list[Array], n_features: int, rng: np.random.Generator
) -> tuple[Dataset, list[Array]]:
    """As many test rows as are affordable. Their weights make up for the larger share of a rare class."""
    rows = np.concatenate(tests)
    density = min(1, 2 * data.values.nnz / np.prod(data.values.shape)) if data.is_sparse else 1
    most = np.clip(CELLS / max(1, density * n_features * data.n_features), *ROW_RANGE)
    if len(rows) <= most:
        return data, tests
    drawn = data.sample(rows, most, CLASS_ROWS, rng)
    before, after = (
        np.bincount(data.strata[each], minlength=data.strata.max() + 1) for each in (rows, drawn)
    )
    weights = data.row_weights * (before / after.clip(1))[data.strata]
    kept = [np.intersect1d(own, drawn) for own in tests]
    return replace(data, weights=weights), [
        own if len(own) else whole for own, whole in zip(kept, tests, strict=True)
    ]


def _shuffled_outputs(
    model: CheckedModel, test: Dataset, owners: Array, rng: np.random.Generator, workers: Workers
) -> Array:
    """The model's outputs for the rows as they are, and then with each feature shuffled in turn."""
    outputs = np.repeat(model.predict(test.values, workers)[np.newaxis], owners.max() + 2, axis=0)
    for batch in _batches(as_dense(test.values, "importance"), owners, rng):
        features, rows, cells = map(np.concatenate, zip(*batch, strict=True))
        values = as_columns(cells, "the data", True) if test.is_sparse else np.asfortranarray(cells)
        if len(rows):
            outputs[features + 1, rows] = model.predict(values, workers)
    return outputs


def _batches(values: Array, owners: Array, rng: np.random.Generator) -> Iterator[list[Changes]]:
    """Each feature's changes, gathered so that one call of the model predicts many."""
    batch, n_cells = list[Changes](), 0
    for feature in range(owners.max() + 1):
        own = values[:, owners == feature]
        shuffled = rng.permutation(own)
        rows = np.flatnonzero((shuffled != own).any(axis=1))
        cells = values[rows]
        cells[:, owners == feature] = shuffled[rows]
        batch.append(Changes(np.full(len(rows), feature), rows, cells))
        if (n_cells := n_cells + cells.size) > BATCH_CELLS or feature == owners.max():
            yield batch
            batch, n_cells = [], 0
