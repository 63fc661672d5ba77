"""What the engine asks of an evaluator and of a sampler."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from fsframe.arrays import Array, Matrix
from fsframe.data.dataset import Dataset
from fsframe.evaluation.folds import Fold
from fsframe.evaluation.parallel.threads import Workers


class Prediction(NamedTuple):
    # For the fold's test rows: probabilities by row and then class, or a predicted value by row.
    outputs: Array
    importances: Array | None = None  # For the subset's columns, from training rows alone.


class Score(NamedTuple):
    """In place of a Prediction, from an evaluator that has a measure of its own. The folds' are averaged."""

    value: float  # Higher is better.
    importances: Array | None = None


# Takes column numbers and a fold's number. Several threads call it at once.
FoldPredictor: TypeAlias = Callable[[Array, int], Prediction | Score]


class AllFolds(NamedTuple):
    """In place of a FoldPredictor, where the folds of one subset can share work."""

    # From columns and folds' numbers. A generator function lets a search abandon a subset between folds.
    predict: Callable[[Array, Sequence[int]], Iterable[Prediction | Score]]


class Model(Protocol):
    """A fitted model. Only `predict` is required, and without `to_arrays` a run stores no model."""

    @property
    def importances(self) -> Array | None:
        """Each column's share of the whole, if the model can tell."""

    def predict(self, values: Matrix, workers: Workers) -> Array:
        """Class probabilities by row and then class, or a predicted value by row."""

    def to_arrays(self) -> Mapping[str, Array]:
        """All that `Evaluator.restore` needs, as plain arrays."""


class Evaluator(Protocol):
    """Scores subsets, with `prepare`, `fit` or both. Without `fit` there is no model, and no validation.

    It may also have the attributes `tasks`, `takes_sparse`, `holds_gil` and `reads_unlabelled`.
    """

    def prepare(
        self, data: Dataset, folds: Sequence[Fold], seed: int, workers: Workers
    ) -> FoldPredictor | AllFolds:
        """Do the work that all subsets share. A prediction must depend on the columns and fold alone."""

    def fit(self, data: Dataset, seed: int, workers: Workers) -> Model:
        """The final model, on every row and column of `data`."""

    def restore(self, arrays: Mapping[str, Array], n_features: int, n_classes: int) -> Model:
        """A stored model. Raises ValueError when the arrays are damaged. Regression has 0 classes."""


class Sampler(Protocol):
    """Chooses training rows. It may have `takes_sparse`, `holds_gil`, `reads_columns` and `condenses`."""

    def sample(self, data: Dataset, seed: int, evaluator: object) -> Array | Dataset:
        """The numbers of the training rows to keep, or new rows to train on."""
