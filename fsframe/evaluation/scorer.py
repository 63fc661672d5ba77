"""Cross-validate subsets: the same folds and model seeds for all, and one metric over all test rows."""

from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.data.dataset import Dataset
from fsframe.evaluation.folds import Fold
from fsframe.evaluation.protocol import Evaluator, Prediction, Score
from fsframe.evaluation.tested import Tested
from fsframe.evaluation.workers import Workers

LEAST_RESAMPLES, NOISE_RESAMPLES = 15, 100
RESAMPLED_CELLS = 25_000_000  # Many rows have little noise, and get fewer resamples.


class Measurement(NamedTuple):
    score: float
    probabilities: Array | None  # For every fold's test rows, one fold after another. None for Scores.
    by_fold: list[Prediction | Score]


class Scorer:
    def __init__(
        self,
        data: Dataset,
        folds: Sequence[Fold],
        evaluator: Evaluator,
        metric: str,
        seed: int,
        workers: Workers,
    ) -> None:
        self.data, self.folds = data, folds
        self._metric, self._seed, self._workers = metric, seed, workers
        self._tested = Tested.of(data, np.concatenate([fold.test for fold in folds]))
        self._predict = evaluator.prepare(data, folds, seed, workers)

    def measure(self, masks: Masks) -> Generator[Measurement, None, None]:
        """One measurement per subset, in order. Closing the generator drops the work not yet begun."""
        return self._measure([[columns] * len(self.folds) for columns in map(np.flatnonzero, masks)])

    def measure_by_fold(self, columns: Sequence[Array]) -> Measurement:
        """A measurement in which each fold has columns of its own."""
        (measurement,) = self._measure([columns])
        return measurement

    def resample(self, measurements: Sequence[Measurement]) -> Array:
        """Bootstrapped scores, by resample and then measurement."""
        predictions = [each.probabilities for each in measurements if each.probabilities is not None]
        if not predictions:  # Then only the folds can be drawn anew.
            shares = np.random.default_rng(self._seed).dirichlet(np.ones(len(self.folds)), NOISE_RESAMPLES)
            return shares @ np.array([[answer[0] for answer in each.by_fold] for each in measurements]).T
        measures = [self._tested.measure(self._metric, probabilities) for probabilities in predictions]
        cells = len(measures) * len(self._tested.labels) * (len(self.data.classes) - 1)
        count = int(np.clip(RESAMPLED_CELLS // cells, LEAST_RESAMPLES, NOISE_RESAMPLES))
        return self._tested.resample(measures, count, self._seed)

    def _measure(self, subsets: Sequence[Sequence[Array]]) -> Generator[Measurement, None, None]:
        tasks = [(columns, fold) for by_fold in subsets for fold, columns in enumerate(by_fold)]
        with closing(self._workers.map(lambda task: self._predict(*task), tasks)) as answers:
            for _ in subsets:
                yield self._pool(list(islice(answers, len(self.folds))))

    def _pool(self, by_fold: list[Prediction | Score]) -> Measurement:
        if isinstance(by_fold[0], Score):
            return Measurement(fmean(answer[0] for answer in by_fold), None, by_fold)
        probabilities = np.concatenate([answer[0] for answer in by_fold])
        return Measurement(self._tested.score(self._metric, probabilities), probabilities, by_fold)
