"""An ensemble: one fitted model for each of the best subsets, with their outputs averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fsframe.arrays import Array, Masks, Matrix
from fsframe.data.dataset import Dataset
from fsframe.evaluation.checked_evaluator import CheckedEvaluator, CheckedModel
from fsframe.evaluation.parallel.threads import Workers


@dataclass(frozen=True, eq=False)
class Ensemble:
    masks: Masks
    models: Sequence[CheckedModel]

    @classmethod
    def fit(
        cls, evaluator: CheckedEvaluator, data: Dataset, masks: Masks, seed: int, workers: Workers
    ) -> Self:
        return cls(masks, [evaluator.fit(data.select(np.flatnonzero(mask)), seed, workers) for mask in masks])

    def predict(self, values: Matrix, workers: Workers) -> Array:
        outputs = [
            model.predict(values if mask.all() else values.T[np.flatnonzero(mask)].T, workers)
            for mask, model in zip(self.masks, self.models, strict=True)
        ]
        mean = np.mean(outputs, axis=0)
        # Rounded so that equal numbers of votes tie, whatever the order of the sum.
        return mean.round(12) if len(self.models) > 1 and mean.shape[1] > 1 else mean


def predict_unseen(
    evaluator: CheckedEvaluator, seen: Dataset, unseen: Dataset, masks: Masks, seed: int, workers: Workers
) -> Array:
    """Fit on the seen rows and predict the others. The model is dropped, to free its memory at once."""
    return Ensemble.fit(evaluator, seen, masks, seed, workers).predict(unseen.values, workers)
