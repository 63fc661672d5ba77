"""Checks that any evaluator must pass."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fsframe.arrays import Array
from fsframe.data.dataset import Dataset
from fsframe.errors import InputError, PluginError
from fsframe.evaluation.checked_evaluator import CheckedEvaluator, tasks_of
from fsframe.evaluation.folds import make_folds
from fsframe.evaluation.metrics import METRICS
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.protocol import Prediction, Score
from fsframe.evaluation.targets import Targets
from fsframe.testing.runner import Maker, planted, require, run_checks

ROWS, COLUMNS = 150, 6
FOLDS = make_folds(planted(ROWS, COLUMNS), 3, seed=0)
SUBSETS = [np.array(columns) for columns in ([0, 1], [2, 4], [1, 3, 5], [0, 1, 2, 3, 4, 5])]
TASKS = [(columns, fold) for columns in SUBSETS for fold in range(len(FOLDS))]
LEAST_AUC, LEAST_R2 = 0.75, 0.3  # The planted columns allow about 0.99 and 0.8.

Answer = Prediction | Score


def check_evaluator(
    evaluator: type | str, params: Mapping[str, object] | None = None, *, seconds: float = 120
) -> None:
    """Raise an AssertionError that lists every check that the evaluator fails.

    `evaluator` is a class or an installed name, `params` its parameters, and `seconds` each check's limit.
    """
    checks = (
        determinism,
        no_leaks,
        only_the_subset,
        inputs_intact,
        awkward_data,
        row_weights,
        learning,
        stored_model,
    )
    run_checks("evaluator", evaluator, params, checks, seconds)


def determinism(new: Maker) -> None:
    data = _planted(new, ROWS, COLUMNS)
    answers = _answers(new, data, TASKS)
    require(
        _same(answers, _answers(new, data, TASKS)), "one seed gave two answers. Draw from the seed alone."
    )
    backwards = _answers(new, data, TASKS[::-1])[::-1]
    require(
        _same(answers, backwards), "an answer depends on earlier calls, not just on the columns and fold."
    )
    require(_same(answers, _answers(new, data, TASKS, jobs=3)), "an answer depends on the number of threads.")
    predictor = CheckedEvaluator(*new()).prepare(data, FOLDS, 0, Workers(1))
    for joint, alone in zip(predictor.predict(SUBSETS[0], range(len(FOLDS))), answers, strict=False):
        is_close = np.allclose(joint[0], alone[0], atol=0.01)
        require(is_close, "a fold's answer depends on which other folds are asked for with it.")


def no_leaks(new: Maker) -> None:
    data, tasks = _planted(new, ROWS, COLUMNS), [(columns, 0) for columns in SUBSETS]
    labels = data.labels.copy()
    labels[FOLDS[0].test] = 1 - labels[FOLDS[0].test]

    def answers_for(rows: Dataset) -> list[Sequence[Any]]:
        # A Score has to read the test labels, but its importances still must not.
        return [each[1:] if isinstance(each, Score) else each for each in _answers(new, rows, tasks)]

    honest, misled = answers_for(data), answers_for(replace(data, labels=labels))
    require(_same(honest, misled), "it learns from the labels of a fold's test rows. Use fold.train alone.")


def only_the_subset(new: Maker) -> None:
    data, tasks = _planted(new, ROWS, COLUMNS), [(np.array([2, 4]), 0)]
    values = data.values.copy(order="F")
    values[:, :2] = values[::-1, :2]
    is_same = _same(_answers(new, data, tasks), _answers(new, replace(data, values=values), tasks))
    require(is_same, "an answer depends on columns outside the subset.")


def inputs_intact(new: Maker) -> None:
    data, original = _planted(new, ROWS, COLUMNS), _planted(new, ROWS, COLUMNS)
    _answers(new, data, TASKS)
    if (evaluator := CheckedEvaluator(*new())).trains_model:
        evaluator.fit(data, 0, Workers(1)).predict(data.values, Workers(1))
    is_same = _same([(data.values, data.labels)], [(original.values, original.labels)])
    require(is_same, "it changed the data. Work on a copy.")


def awkward_data(new: Maker) -> None:
    """An evaluator may refuse awkward data with an InputError, but may not crash or give NaN."""
    constant, missing = _planted(new, ROWS, 1), _planted(new, ROWS, 2)
    constant.values[:], missing.values[::7, 0] = 1, np.nan
    cases = {
        "one column": _planted(new, ROWS, 1),
        "a constant column": constant,
        "missing values": missing,
        "three classes": _planted(new, ROWS, 2, n_classes=3),
        "24 rows": _planted(new, 24, 2),
    }
    for case, data in cases.items():
        try:
            predict = CheckedEvaluator(*new()).prepare(data, make_folds(data, 3, 0), 0, Workers(1))
            require(np.isfinite(predict(np.arange(data.n_features), 0)[0]).all(), f"it gives NaN on {case}.")
        except PluginError as error:
            raise AssertionError(
                f"on {case}, {error} Handle the case, or raise fsframe.InputError."
            ) from error
        except InputError:
            continue


def row_weights(new: Maker) -> None:
    data = _planted(new, ROWS, COLUMNS)
    plain = _answers(new, data, TASKS[:1])
    if isinstance(plain[0], Prediction):
        try:
            weighted = _answers(new, replace(data, weights=1 + 9 * data.values[:, 2] ** 4), TASKS[:1])
        except PluginError:
            raise
        except InputError:
            return
        require(not _same(plain, weighted), "it ignores data.weights. Use them, or raise fsframe.InputError.")


def learning(new: Maker) -> None:
    data, (train, test) = _planted(new, ROWS, COLUMNS), FOLDS[0]
    answers = [each[0] for each in _answers(new, data, [(SUBSETS[0], 0)]) if isinstance(each, Prediction)]
    if (evaluator := CheckedEvaluator(*new())).trains_model:
        subset = data.select(SUBSETS[0])
        answers.append(
            evaluator.fit(subset.take(train), 0, Workers(1)).predict(subset.take(test).values, Workers(1))
        )
    name, metric, least = ("AUC", "roc_auc", LEAST_AUC) if data.classes else ("R²", "r2", LEAST_R2)
    for outputs in answers:
        is_shared_out = outputs.min() >= 0 and np.allclose(outputs.sum(axis=1), 1, atol=1e-4)
        require(
            is_shared_out or not data.classes,
            "each row of its probabilities must be 0 or more, and sum to 1.",
        )
        score = METRICS[metric].score(Targets.of(data, test), outputs)
        require(
            score >= least, f"its {name} on an easy task is {score:.2f}. Check the order of rows and classes."
        )


def stored_model(new: Maker) -> None:
    data, evaluator = _planted(new, ROWS, COLUMNS), CheckedEvaluator(*new())
    if evaluator.stores_model:
        model = evaluator.fit(data, 0, Workers(1))
        restored = CheckedEvaluator(*new()).restore(model.to_arrays(), COLUMNS, len(data.classes))
        first, second = (each.predict(data.values, Workers(1)) for each in (model, restored))
        require(np.array_equal(first, second), "a restored model predicts differently.")


def _planted(new: Maker, n_rows: int, n_columns: int, n_classes: int = 2) -> Dataset:
    """Easy data. For an evaluator that takes no classes, the labels are a regression target."""
    data = planted(n_rows, n_columns, n_classes)
    is_for_classes = "classification" in tasks_of(new().thing)
    return data if is_for_classes else replace(data, labels=data.labels.astype(float), classes=())


def _answers(new: Maker, data: Dataset, tasks: list[tuple[Array, int]], jobs: int = 1) -> list[Answer]:
    with Workers(jobs) as workers:
        predict = CheckedEvaluator(*new()).prepare(data, FOLDS, 0, workers)
        return list(workers.map(lambda task: predict(*task), tasks))


def _same(first: Sequence[Sequence[Any]], second: Sequence[Sequence[Any]]) -> bool:
    pairs = (pair for answers in zip(first, second, strict=True) for pair in zip(*answers, strict=True))
    return all(np.array_equal(*pair) for pair in pairs)
