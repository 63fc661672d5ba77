"""Cross-validate subsets: the same folds and model seeds for all, and one metric over all test rows."""

from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.data.dataset import Dataset
from fsframe.errors import listing
from fsframe.evaluation.folds import Fold
from fsframe.evaluation.protocol import Evaluator, Prediction
from fsframe.evaluation.tested import Tested
from fsframe.evaluation.workers import Workers

NOISE_RESAMPLES = 100


class Measurement(NamedTuple):
    score: float
    probabilities: Array  # For every fold's test rows, one fold after another.
    importances: list[Array | None]  # By fold.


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
        measures = [self._tested.measure(self._metric, each.probabilities) for each in measurements]
        return self._tested.resample(measures, NOISE_RESAMPLES, self._seed)

    def _measure(self, subsets: Sequence[Sequence[Array]]) -> Generator[Measurement, None, None]:
        tasks = [(columns, fold) for by_fold in subsets for fold, columns in enumerate(by_fold)]
        with closing(self._workers.map(self._run, tasks)) as predictions:
            for _ in subsets:
                by_fold = list(islice(predictions, len(self.folds)))
                probabilities = np.concatenate([prediction.probabilities for prediction in by_fold])
                score = self._tested.score(self._metric, probabilities)
                yield Measurement(score, probabilities, [prediction.importances for prediction in by_fold])

    def _run(self, task: tuple[Array, int]) -> Prediction:
        try:
            return self._predict(*task)
        except Exception as error:
            error.add_note(f"While scoring: {listing(self.data.schema.select(task[0]).names)}")
            raise
