"""All that the searches of one job are scored with, in a form that can be sent to another machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fsframe.arrays import Array
from fsframe.data.dataset import Dataset
from fsframe.data.text.idf import weighted
from fsframe.evaluation.checked_evaluator import CheckedEvaluator
from fsframe.evaluation.folds import Fold
from fsframe.evaluation.metrics import Metric


class View(NamedTuple):
    """What one search sees."""

    rows: Array | None  # None for all.
    folds: list[Fold]  # Numbered within those rows.
    columns: Array  # Without the terms that those rows lack.


@dataclass(frozen=True, eq=False)
class Setup:
    data: Dataset
    views: Sequence[View]
    evaluator: CheckedEvaluator
    metric: Metric
    seed: int

    def arguments(self, search: int) -> tuple[Dataset, list[Fold], CheckedEvaluator, Metric, int]:
        """For that search's Scorer."""
        rows, folds, columns = self.views[search]
        data = weighted((self.data if rows is None else self.data.take(rows)).select(columns))
        return data, folds, self.evaluator, self.metric, self.seed
