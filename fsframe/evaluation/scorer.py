"""Cross-validate subsets: the same folds and model seeds for all, and one metric over all test rows."""

from collections.abc import Generator, Sequence
from contextlib import closing
from functools import cached_property, partial
from itertools import chain, islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.data.dataset import Dataset
from fsframe.evaluation.checked import CheckedEvaluator, OnColumns, Predictor
from fsframe.evaluation.folds import Fold
from fsframe.evaluation.metrics import Metric, Scale
from fsframe.evaluation.protocol import Prediction, Score
from fsframe.evaluation.tested import Tested
from fsframe.evaluation.workers import Workers
from fsframe.faults import Blame

LEAST_RESAMPLES, NOISE_RESAMPLES = 15, 100
RESAMPLED_CELLS = 25_000_000  # Many rows have little noise, and get fewer resamples.


class Measurement(NamedTuple):
    score: float
    outputs: Array | None  # For every fold's test rows, one fold after another. None for Scores.
    by_fold: list[Prediction | Score]


class Scorer:
    def __init__(
        self,
        data: Dataset,
        folds: Sequence[Fold],
        evaluator: CheckedEvaluator,
        metric: Metric,
        seed: int,
        workers: Workers,
    ) -> None:
        self.data, self.folds = data, folds
        self._metric, self._seed, self._workers = metric, seed, workers
        self._tested = Tested.of(data, np.concatenate([fold.test for fold in folds]))
        self._predictor = _prepare(evaluator, data, folds, seed, workers)

    @cached_property
    def scale(self) -> Scale:
        return self._metric.scale(self._tested)

    def measure(self, masks: Masks) -> Generator[Measurement, None, None]:
        """One measurement per subset, in order. Closing the generator drops the work not yet begun."""
        return self._measure([[columns] * len(self.folds) for columns in map(np.flatnonzero, masks)])

    def measure_by_fold(self, columns: Sequence[Array]) -> Measurement:
        """A measurement in which each fold has columns of its own."""
        (measurement,) = self._measure([columns])
        return measurement

    def resample(self, measurements: Sequence[Measurement]) -> Array:
        """Bootstrapped scores, by resample and then measurement."""
        predictions = [each.outputs for each in measurements if each.outputs is not None]
        if not predictions:  # Then only the folds can be drawn anew.
            shares = np.random.default_rng(self._seed).dirichlet(np.ones(len(self.folds)), NOISE_RESAMPLES)
            return shares @ np.array([[answer[0] for answer in each.by_fold] for each in measurements]).T
        measures = [self._metric.measure(self._tested, outputs) for outputs in predictions]
        affordable = 0 if self._metric.is_slow else RESAMPLED_CELLS // (len(measures) * self._tested.n_scores)
        return self._tested.resample(
            measures, min(max(affordable, LEAST_RESAMPLES), NOISE_RESAMPLES), self._seed
        )

    def _measure(self, subsets: Sequence[Sequence[Array]]) -> Generator[Measurement, None, None]:
        tasks = [task for by_fold in subsets for task in self._tasks(by_fold)]
        with closing(self._workers.map(lambda task: self._predictor.predict(*task), tasks)) as batches:
            answers = chain.from_iterable(batches)
            for columns, *_ in subsets:
                yield self._pool(list(islice(answers, len(self.folds))), columns)

    def _tasks(self, by_fold: Sequence[Array]) -> list[tuple[Array, Sequence[int]]]:
        # Never by the number of workers, since shared work may round differently.
        if self._predictor.shares_work and all(np.array_equal(by_fold[0], each) for each in by_fold[1:]):
            return [(by_fold[0], range(len(by_fold)))]
        return [(columns, [fold]) for fold, columns in enumerate(by_fold)]

    def _pool(self, by_fold: list[Prediction | Score], columns: Array) -> Measurement:
        if isinstance(by_fold[0], Score):
            return Measurement(fmean(answer[0] for answer in by_fold), None, by_fold)
        outputs = np.concatenate([answer[0] for answer in by_fold])
        with Blame(self._metric.name, OnColumns("on", self.data.schema, columns), noun="metric"):
            return Measurement(self._metric.score(self._tested, outputs), outputs, by_fold)


def _prepare(
    evaluator: CheckedEvaluator, data: Dataset, folds: Sequence[Fold], seed: int, workers: Workers
) -> Predictor:
    if not evaluator.holds_gil or workers.count == 1:
        return evaluator.prepare(data, folds, seed, workers)
    from fsframe.evaluation.processes import Spread  # Slow to import, and compiled evaluators never need it.

    spread = Spread(evaluator.name, partial(evaluator.prepare, data, folds, seed), workers)
    return spread.local._replace(predict=spread.predict)
