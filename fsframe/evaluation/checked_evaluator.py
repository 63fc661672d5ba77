"""Hold an evaluator to its contract, and fill in the parts that it may leave out."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from inspect import isgeneratorfunction
from numbers import Real
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from fsframe.arrays import Array, Matrix
from fsframe.data.dataset import Dataset, Task
from fsframe.data.schema import Schema
from fsframe.data.sparse import as_dense
from fsframe.errors import BadAnswer, Blame, PluginError, describe, listing, plural
from fsframe.evaluation.folds import Fold
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.protocol import AllFolds, Prediction, Score

TOO_FEW = object()

Stream: TypeAlias = Callable[[Array, Sequence[int]], Generator[Prediction | Score, None, None]]


class Predictor(NamedTuple):
    """What an evaluator's `prepare` returned, in one form for all evaluators."""

    predict: Callable[[Array, Sequence[int]], list[Prediction | Score]]  # From columns and folds' numbers.
    shares_work: bool = False  # Whether the folds of a subset should be asked for together.
    in_turn: Stream | None = None  # As `predict`, where shared work can still stop between folds.

    def __call__(self, columns: Array, fold: int) -> Prediction | Score:
        return self.predict(columns, [fold])[0]


@dataclass(frozen=True, eq=False)
class CheckedModel:
    """A plugin's fitted model, whose answers are checked."""

    evaluator: "CheckedEvaluator"
    model: Any
    n_classes: int
    importances: Array | None

    def predict(self, values: Matrix, workers: Workers) -> Array:
        """Outputs by row and then class. Regression has one column."""
        name = self.evaluator.name
        values = values if takes_sparse(self.evaluator.plugin) else as_dense(values, name)
        with Blame(name, "in predict(values, workers)"):
            return _outputs(self.model.predict(values, workers), values.shape[0], self.n_classes)

    def to_arrays(self) -> Mapping[str, Array]:
        with Blame(self.evaluator.name, "in to_arrays"):
            arrays = {name: np.asarray(array) for name, array in self.model.to_arrays().items()}
            if any(array.dtype.hasobject for array in arrays.values()):
                raise BadAnswer("Python objects, which only a pickle could store. Return plain arrays")
            return arrays


@dataclass(frozen=True, eq=False)
class CheckedEvaluator:
    name: str
    plugin: Any

    def __post_init__(self) -> None:
        if not any(hasattr(self.plugin, method) for method in ("fit", "prepare", "restore")):
            raise PluginError(f'the plugin "{self.name}" is an evaluator, so it needs fit or prepare.')

    @property
    def trains_model(self) -> bool:
        return hasattr(self.plugin, "fit")

    @property
    def stores_model(self) -> bool:
        return self.trains_model and any(hasattr(self.plugin, each) for each in ("restore", "restorer"))

    @property
    def holds_gil(self) -> bool:
        return getattr(self.plugin, "holds_gil", False)

    @property
    def is_slow(self) -> bool:
        return getattr(self.plugin, "is_slow", False)

    @property
    def reads_unlabelled(self) -> bool:
        return getattr(self.plugin, "reads_unlabelled", False)

    def for_search(self) -> Self:
        """The cheaper form that the evaluator offers to a guided search, or else itself."""
        if not hasattr(self.plugin, "for_search"):
            return self
        with Blame(self.name, "in for_search"):
            lighter = self.plugin.for_search()
        return self if lighter is self.plugin else replace(self, plugin=lighter)

    def prepare(self, data: Dataset, folds: Sequence[Fold], seed: int, workers: Workers) -> Predictor:
        data = readable(data, self.name, self.plugin)

        def refit(columns: Array, fold: int) -> Prediction:
            subset = data.select(columns)
            model = self.fit(subset.take(folds[fold].train), seed, workers)
            return Prediction(model.predict(subset.take(folds[fold].test).values, workers), model.importances)

        prepared: Any = refit
        if hasattr(self.plugin, "prepare"):
            with Blame(self.name, "in prepare"):
                prepared = self.plugin.prepare(data, folds, seed, workers)
                if not callable(prepared) and not isinstance(prepared, AllFolds):
                    raise BadAnswer(f"{describe(prepared)}, not a function of the columns and the fold")

        def fold_by_fold(columns: Array, numbers: Sequence[int]) -> Iterable[object]:
            return map(partial(prepared, columns), numbers)

        shares_work = isinstance(prepared, AllFolds)
        predict = prepared.predict if shares_work else fold_by_fold

        def in_turn(columns: Array, numbers: Sequence[int]) -> Generator[Prediction | Score, None, None]:
            action = OnColumns("in prepare's function, on", data.schema, columns)
            with Blame(self.name, action), ExitStack() as stack:
                answers = iter(predict(columns, numbers))
                if isinstance(answers, Generator):  # It may hold a lock, and a traceback would keep it open.
                    stack.callback(answers.close)
                for number in numbers:
                    if (answer := next(answers, TOO_FEW)) is TOO_FEW:
                        raise BadAnswer(f"too few answers for {plural(len(numbers), 'fold')}")
                    yield _answer(answer, len(folds[number].test), len(data.classes), len(columns))
                if list(answers):
                    raise BadAnswer(f"too many answers for {plural(len(numbers), 'fold')}")

        can_stop = shares_work and isgeneratorfunction(predict) and not self.holds_gil
        return Predictor(lambda *task: list(in_turn(*task)), shares_work, in_turn if can_stop else None)

    def fit(self, data: Dataset, seed: int, workers: Workers) -> CheckedModel:
        data = readable(data, self.name, self.plugin)
        with Blame(self.name, OnColumns("in fit on", data.schema)):
            return self._checked(self.plugin.fit(data, seed, workers), data.n_features, len(data.classes))

    def restore(self, arrays: Mapping[str, Array], n_features: int, n_classes: int) -> CheckedModel:
        model = self.plugin.restore(arrays, n_features, n_classes)  # Its ValueError blames the file.
        with Blame(self.name, "in restore"):
            return self._checked(model, n_features, n_classes)

    def _checked(self, model: Any, n_features: int, n_classes: int) -> CheckedModel:
        for method in ["predict", "to_arrays"] if self.stores_model else ["predict"]:
            if not hasattr(model, method):
                raise BadAnswer(f"{describe(model)}, not a model with a {method} method")
        importances = _importances(getattr(model, "importances", None), n_features)
        shares = None if importances is None else importances / (importances.sum() or 1)
        return CheckedModel(self, model, n_classes, shares)


def tasks_of(evaluator: object) -> tuple[Task, ...]:
    return getattr(evaluator, "tasks", ("classification",))


def takes_sparse(plugin: object) -> bool:
    return getattr(plugin, "takes_sparse", False)


def readable(data: Dataset, name: str, plugin: object) -> Dataset:
    """The data, made dense if the plugin needs that."""
    if not data.is_sparse or takes_sparse(plugin):
        return data
    unsampled = data.unsampled and readable(data.unsampled, name, plugin)
    return replace(data, values=as_dense(data.values, name), unsampled=unsampled)


@dataclass
class OnColumns:
    """An action and its columns for an error message, which is only formatted if there is an error."""

    action: str
    schema: Schema
    columns: Array | None = None

    def __str__(self) -> str:
        schema = self.schema if self.columns is None else self.schema.select(self.columns)
        return f"{self.action} {listing(schema.names, 5)}"


def _answer(answer: object, n_rows: int, n_classes: int, n_columns: int) -> Prediction | Score:
    if isinstance(answer, Prediction):
        outputs = _outputs(answer.outputs, n_rows, n_classes)
        return Prediction(outputs, _importances(answer.importances, n_columns))
    if isinstance(answer, Score) and isinstance(answer.value, Real):
        value = float(answer.value) if np.isfinite(answer.value) else np.nan
        return Score(value, _importances(answer.importances, n_columns))
    raise BadAnswer(f"{describe(answer)}, not a fsframe.Prediction or a fsframe.Score of one number")


def _outputs(answer: Any, n_rows: int, n_classes: int) -> Array:
    if not n_classes and np.shape(answer) not in ((n_rows,), (n_rows, 1)):
        raise BadAnswer(f"{describe(answer)}, not one number for each of {n_rows} rows")
    if n_classes and np.shape(answer) != (n_rows, n_classes):
        raise BadAnswer(f"{describe(answer)}, not probabilities for {n_rows} rows by {n_classes} classes")
    return np.asarray(answer, float).reshape(n_rows, n_classes or 1)


def _importances(answer: Any, n_columns: int) -> Array | None:
    if answer is None:
        return None
    importances = np.asarray(answer, float)
    if importances.shape != (n_columns,) or not 0 <= importances.min() <= importances.max() < np.inf:
        raise BadAnswer(f"importances that are not {n_columns} numbers of 0 or more, one for each column")
    return importances
