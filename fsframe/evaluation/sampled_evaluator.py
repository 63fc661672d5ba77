"""An evaluator that trains on what a sampler makes of the training rows. Test rows are left as they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsframe.arrays import Array
from fsframe.data.dataset import Dataset
from fsframe.data.sparse import as_columns, stacked
from fsframe.errors import BadAnswer, Blame, InputError, PluginError, describe
from fsframe.evaluation.checked_evaluator import (
    CheckedEvaluator,
    CheckedModel,
    OnColumns,
    Predictor,
    readable,
)
from fsframe.evaluation.folds import Fold
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.protocol import Prediction, Score


@dataclass(frozen=True, eq=False)
class SampledEvaluator(CheckedEvaluator):
    sampler_name: str
    sampler: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        if not hasattr(self.sampler, "sample"):
            raise PluginError(f'the plugin "{self.sampler_name}" is a sampler, so it needs a sample method.')

    @property
    def holds_gil(self) -> bool:
        return super().holds_gil or getattr(self.sampler, "holds_gil", False)

    def prepare(self, data: Dataset, folds: Sequence[Fold], seed: int, workers: Workers) -> Predictor:
        plain = CheckedEvaluator(self.name, self.plugin)
        if not getattr(self.sampler, "reads_columns", True) and not self.reads_unlabelled:
            bare = data.select(np.arange(0))
            kept = [Fold(train[self._ask(bare.take(train), seed)], test) for train, test in folds]
            return plain.prepare(data, kept, seed, workers)

        def predict_fold(columns: Array, subset: Dataset, fold: Fold) -> Prediction | Score:
            if self.trains_model:
                sample = self._sample(subset.take(fold.train), seed)
                rows, columns = _joined(sample, subset.take(fold.test)), np.arange(len(columns))
                fold = Fold(*np.split(np.arange(rows.n_rows), [sample.n_rows]))
            else:  # Such an evaluator may go by the columns' numbers, so it sees them all.
                kept = self._ask(subset.take(fold.train), seed)
                if isinstance(kept, Dataset):
                    raise InputError(f"{self.name} trains no model, so it cannot use {self.sampler_name}.")
                rows, fold = data, Fold(fold.train[kept], fold.test)
            return plain.prepare(rows, [fold], seed, workers)(columns, 0)

        def predict(columns: Array, numbers: Sequence[int]) -> list[Prediction | Score]:
            return [predict_fold(columns, data.select(columns), folds[number]) for number in numbers]

        return Predictor(predict)

    def fit(self, data: Dataset, seed: int, workers: Workers) -> CheckedModel:
        return super().fit(self._sample(data, seed), seed, workers)

    def _sample(self, data: Dataset, seed: int) -> Dataset:
        answer = self._ask(data, seed)
        sample = answer if isinstance(answer, Dataset) else data.take(answer)
        return replace(sample, unsampled=data, is_condensed=getattr(self.sampler, "condenses", False))

    def _ask(self, data: Dataset, seed: int) -> Any:
        data = readable(data, self.sampler_name, self.sampler)
        with Blame(self.sampler_name, OnColumns("in sample on", data.schema)):
            answer = self.sampler.sample(data, seed, self.plugin)
            if isinstance(answer, Dataset):
                if answer.n_features != data.n_features or len(answer.labels) != answer.n_rows:
                    raise BadAnswer("a Dataset without the same columns, or without a label for each row")
                if answer.is_sparse:
                    values = as_columns(answer.values, "the sample", allows_missing=True)
                    answer = replace(answer, values=values)
                labels = answer.labels
            else:
                answer = np.asarray(answer)
                if answer.ndim != 1 or answer.dtype.kind not in "iu":
                    raise BadAnswer(f"{describe(answer)}, not row numbers or a Dataset")
                labels = data.labels[answer]
            if len(np.unique(labels)) < 2:
                raise BadAnswer("rows of fewer than two classes")
            return answer


def _joined(sample: Dataset, test: Dataset) -> Dataset:
    values = stacked(sample.values, test.values)
    weights = None if test.weights is None else np.concatenate([sample.row_weights, test.weights])
    labels = np.concatenate([sample.labels, test.labels])
    return replace(
        sample, values=values, labels=labels, weights=weights, groups=None, order=None, copies=None
    )
