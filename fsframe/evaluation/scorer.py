"""Cross-validate subsets: the same folds and model seeds for all, and one metric over all test rows."""

import threading
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.data.dataset import Dataset
from fsframe.data.text.idf import weighted
from fsframe.errors import Blame
from fsframe.evaluation.checked_evaluator import CheckedEvaluator, OnColumns, Predictor
from fsframe.evaluation.folds import Fold
from fsframe.evaluation.metrics import Metric, Scale
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.protocol import Prediction, Score
from fsframe.evaluation.racing import Entrant, RaceResult, checkpoints, first_fold, fold_order, thinned
from fsframe.evaluation.targets import Targets, can_pool

LEAST_RESAMPLES, NOISE_RESAMPLES = 15, 100
REMEMBERED = 12
RESAMPLED_CELLS = 1_250_000  # For each subset. Many rows have little noise, and get fewer resamples.

Task = tuple[Array, Sequence[int]]  # Columns, and folds' numbers.


class Measurement(NamedTuple):
    score: float
    outputs: Array | None  # For every fold's test rows, one fold after another. None for Scores.
    by_fold: list[Prediction | Score]
    width: int | None = None


class Evaluation(NamedTuple):
    score: float
    importances: list[Array | None]  # By fold.
    resampled: Array  # Bootstrapped scores, if they were asked for. All subsets share the resamples.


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
        self._metric, self._seed, self.workers = metric, seed, workers
        is_pooled = can_pool(data, [fold.test for fold in folds])
        self._tested_in = cache(
            lambda numbers: Targets.of_folds(data, [folds[n].test for n in numbers], is_pooled)
        )
        self.tested = self._tested_in(tuple(range(len(folds))))
        self.evaluator = evaluator
        self._predictor: Predictor | None = None
        # The best subsets are asked for again: to aim moves, to set thresholds, and by the guard.
        self._remembered: dict[bytes, Measurement] = {}
        self._lock = threading.Lock()

    def prepare(self) -> Predictor:
        """Do the work that all subsets share. A search that only replays stored scores never needs it."""
        if self._predictor is None:
            self._predictor = _prepare(self.evaluator, self.data, self.folds, self._seed, self.workers)
        return self._predictor

    @cached_property
    def scale(self) -> Scale:
        return self._metric.scale(self.tested)

    def scores(self, masks: Masks) -> Generator[float, None, None]:
        """Yield each subset's score, in order. Closing the generator drops the work not yet begun."""
        subsets = [[columns] * len(self.folds) for columns in map(np.flatnonzero, masks)]
        with closing(self._measure(subsets)) as measurements:
            yield from (measurement.score for measurement in measurements)

    @cached_property
    def can_race(self) -> bool:
        is_varied = all(len(np.unique(self.data.labels[fold.test])) > 1 for fold in self.folds)
        return len(self.folds) > 2 and is_varied and self.can_stop()

    def checkpoint_scores(self, mask: Mask) -> Array:
        """A subset's score at each checkpoint of a race, by first fold and then checkpoint."""
        columns, n_folds = np.flatnonzero(mask), len(self.folds)
        answers = dict(enumerate(self.measurement(mask).by_fold))
        by_start = [checkpoints(n_folds, start) for start in range(n_folds)]
        return np.array([[self._pool(answers, folds, columns).score for folds in each] for each in by_start])

    def measurement(self, mask: Mask) -> Measurement:
        """A subset's score, with its predictions for the rows of `tested`."""
        (whole,) = self._measure([[np.flatnonzero(mask)] * len(self.folds)], reuses=True)
        return whole

    def race(self, entrants: Sequence[Entrant]) -> Generator[RaceResult, None, None]:
        """Score subsets with racing. One that is not abandoned gets exactly the score of `scores`."""
        self.prepare()
        return self.workers.map(self._run, entrants)

    def details(self, masks: Masks, resamples: bool, reuses: bool = False) -> list[Evaluation]:
        """Scores with importances. `masks` goes by subset and then fold, so folds can differ in columns."""
        return [
            Evaluation(
                each.score,
                [answer.importances for answer in each.by_fold],
                self._resample(each) if resamples and not np.isnan(each.score) else np.zeros(0),
            )
            for each in self._measure([list(map(np.flatnonzero, by_fold)) for by_fold in masks], reuses)
        ]

    def answers(self, tasks: Sequence[Task]) -> Generator[list[Prediction | Score], None, None]:
        predictor = self.prepare()
        return self.workers.map(lambda task: predictor.predict(*task), tasks)

    def get_ready(self) -> None:
        """Prepare the evaluator now, wherever it runs."""
        self.shares_work()

    def shares_work(self) -> bool:
        return self.prepare().shares_work

    def can_stop(self) -> bool:
        """Whether the evaluator can stop between the folds of a subset."""
        return not self.shares_work() or self.prepare().in_turn is not None

    def _run(self, entrant: Entrant) -> RaceResult:
        answers: dict[int, Prediction | Score] = {}
        order = fold_order(len(self.folds), entrant.start)
        stages = [*checkpoints(len(order), entrant.start), tuple(range(len(order)))]
        with closing((self.prepare().in_turn or self._in_turn)(entrant.columns, order)) as stream:
            for folds, threshold in zip(stages, [*entrant.thresholds, -np.inf], strict=True):
                answers |= zip(order[len(answers) : len(folds)], stream, strict=False)
                measurement = self._pool(answers, folds, entrant.columns)
                if (score := measurement.score) < threshold:
                    return RaceResult(score, is_partial=True)
        self._remember([entrant.columns], measurement)
        return RaceResult(score, is_partial=False)

    def _in_turn(self, columns: Array, order: Sequence[int]) -> Generator[Prediction | Score, None, None]:
        """Yield each fold's answer. The folds between two checkpoints are predicted in parallel."""
        for start, end in pairwise([0, *map(len, checkpoints(len(order), 0)), len(order)]):
            yield from chain.from_iterable(self.answers([(columns, [fold]) for fold in order[start:end]]))

    def _resample(self, measurement: Measurement) -> Array:
        if measurement.outputs is None:  # Then only the folds can be drawn anew.
            shares = np.random.default_rng(self._seed).dirichlet(np.ones(len(self.folds)), NOISE_RESAMPLES)
            return shares @ np.array([answer[0] for answer in measurement.by_fold])
        measure = self._metric.measure(self.tested, measurement.outputs, width=measurement.width)
        return np.array(list(map(measure, self._draws)))

    @cached_property
    def _draws(self) -> list[Array]:
        affordable = 0 if self._metric.is_slow else RESAMPLED_CELLS // self.tested.n_scores
        return list(self.tested.draws(min(max(affordable, LEAST_RESAMPLES), NOISE_RESAMPLES), self._seed))

    def _measure(
        self, subsets: Sequence[Sequence[Array]], reuses: bool = False
    ) -> Generator[Measurement, None, None]:
        known = [self._remembered.get(_name_of(by_fold)) if reuses else None for by_fold in subsets]
        tasks = [[] if each else self._tasks(by_fold) for by_fold, each in zip(subsets, known, strict=True)]
        with closing(self.answers(list(chain.from_iterable(tasks)))) as batches:
            answers = chain.from_iterable(batches)
            for subset, measurement, own in zip(subsets, known, tasks, strict=True):
                if measurement is None:
                    by_fold = dict(zip((fold for _, folds in own for fold in folds), answers, strict=False))
                    measurement = self._pool(by_fold, tuple(range(len(self.folds))), own[0][0])
                    self._remember(subset, measurement)
                yield measurement

    def _remember(self, by_fold: Sequence[Array], measurement: Measurement) -> None:
        """Keep the best few, and the latest."""
        if (name := _name_of(by_fold)) and not np.isnan(measurement.score):
            with self._lock:
                best = sorted(self._remembered.items(), key=lambda pair: -pair[1].score)[:REMEMBERED]
                self._remembered = dict(best) | {name: measurement}

    def _tasks(self, by_fold: Sequence[Array]) -> list[Task]:
        # Shared work may round differently. So it never goes by the workers, and has the order of a race.
        if self.shares_work() and all(np.array_equal(by_fold[0], each) for each in by_fold[1:]):
            start = first_fold(by_fold[0], self.data.n_features, len(by_fold))
            return [(by_fold[0], fold_order(len(by_fold), start))]
        return [(columns, [fold]) for fold, columns in enumerate(by_fold)]

    def _pool(
        self, answers: Mapping[int, Prediction | Score], folds: tuple[int, ...], columns: Array
    ) -> Measurement:
        by_fold = [answers[fold] for fold in folds]
        if isinstance(by_fold[0], Score):
            return Measurement(fmean(answer[0] for answer in by_fold), None, by_fold)
        outputs = np.concatenate([answer[0] for answer in by_fold])
        with Blame(self._metric.name, OnColumns("on", self.data.schema, columns), noun="metric"):
            score = self._metric.score(self._tested_in(folds), outputs, width=len(columns))
            return Measurement(score, outputs, by_fold, len(columns))


def _name_of(by_fold: Sequence[Array]) -> bytes:
    """Empty where the folds have different columns."""
    is_one_subset = all(each is by_fold[0] or np.array_equal(by_fold[0], each) for each in by_fold)
    return by_fold[0].tobytes() if is_one_subset else b""


def _prepare(
    evaluator: CheckedEvaluator, data: Dataset, folds: Sequence[Fold], seed: int, workers: Workers
) -> Predictor:
    if not evaluator.holds_gil or workers.count == 1:
        return evaluator.prepare(data, folds, seed, workers)
    # Slow to import, and compiled evaluators never need it.
    from fsframe.evaluation.parallel.processes import ProcessPredictor

    processes = ProcessPredictor(evaluator.name, partial(evaluator.prepare, data, folds, seed), workers)
    return processes.local._replace(predict=processes.predict)


class SearchRows(NamedTuple):
    """The rows, folds and columns of one search."""

    rows: Array | None  # None for all.
    folds: list[Fold]  # Numbered within those rows.
    columns: Array  # Without the terms that those rows lack.


@dataclass(frozen=True, eq=False)
class ScorerInputs:
    """The inputs of all a command's scorers, in a form that can be sent to another machine."""

    data: Dataset
    views: Sequence[SearchRows]
    evaluator: CheckedEvaluator
    metric: Metric
    seed: int
    is_guided: bool = False  # A guided search takes a sample of tall data, and a lighter model.

    def arguments(self, search: int) -> tuple[Dataset, list[Fold], CheckedEvaluator, Metric, int]:
        """The arguments of that search's Scorer, apart from the workers."""
        rows, folds, columns = self.views[search]
        data = weighted((self.data if rows is None else self.data.take(rows)).select(columns))
        if not self.is_guided:
            return data, folds, self.evaluator, self.metric, self.seed
        return data, thinned(data, folds, self.seed), self.evaluator.for_search(), self.metric, self.seed
