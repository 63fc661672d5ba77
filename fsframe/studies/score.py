"""Cross-validate subsets that the user chose."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.config.plan import Plan, Settings, as_seed
from fsframe.config.scoring import AUTO
from fsframe.data.sources import table_from_arrays
from fsframe.data.table import Table
from fsframe.data.text.idf import weighted
from fsframe.errors import ESTIMATOR_NAMES, Blame, InputError, python_names, warn_of
from fsframe.evaluation.folds import Fold, make_folds, require_every_row
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.scorer import Scorer
from fsframe.evaluation.targets import Targets, can_pool, require_one_target
from fsframe.model.decisions import predict_as_stored
from fsframe.search.cache import EvaluationCache
from fsframe.validation.forward import shuffling_warnings
from fsframe.validation.splits import folds_of, split_warnings


def cross_validate(table: Table, masks: Masks, folds: list[Fold], plan: Plan) -> Array:
    plan.scoring.require_suited(table)
    if not masks.any(axis=1).all():
        raise InputError(f"subset {masks.any(axis=1).argmin()} is empty. Give it at least one column.")
    data = weighted(table.data)
    with Workers(plan.settings.jobs) as workers:
        scorer = Scorer(
            data, folds, plan.evaluator, plan.scoring.metric_for(data), plan.settings.seed, workers
        )
        return np.fromiter(scorer.scores(masks), float)


def calibrated_score(table: Table, mask: Mask, folds: list[Fold], plan: Plan) -> float:
    """Cross-validate a metric of probabilities, with each fold's model calibrated on its training rows."""
    plan.scoring.require_suited(table)
    data, outputs = weighted(table.data), []
    fitting, tests = plan.fit_settings(data), [fold.test for fold in folds]
    with Workers(plan.settings.jobs) as workers:
        for train, test in (map(data.take, fold) for fold in folds):
            inner = make_folds(train, len(folds), fitting.seed)
            predicted = predict_as_stored(fitting, train, inner, test, mask[None], workers, EvaluationCache())
            outputs.append(predicted.outputs)
    with Blame(fitting.metric.name, "on the folds", noun="metric"):
        tested = Targets.of_folds(data, tests, can_pool(data, tests))
        return fitting.metric.score(tested, np.concatenate(outputs), width=int(mask.sum()))


@python_names(**ESTIMATOR_NAMES)
def score_subsets(
    X: Any,
    y: Any,
    subsets: Any,
    *,
    evaluator: Any = AUTO,
    sampler: Any = None,
    params: Mapping[str, object] | None = None,
    plugins: Iterable[object] = (),
    cv: Any = 5,
    scoring: Any = None,
    task: str = "auto",
    positive: object = None,
    sample_weight: Any = None,
    groups: Any = None,
    order: Any = None,
    preset: str | None = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> Array:
    """One cross-validated score per boolean row of `subsets`, with the data prepared once.

    `X` is an array, a sparse matrix or a data frame. `evaluator` is a name, or any scikit-learn estimator,
    and `sampler` a name or an imbalanced-learn sampler. `cv` is a number of stratified folds, a
    scikit-learn splitter, or pairs of row numbers. `scoring` is a metric's name or a scikit-learn scorer,
    by default "roc_auc", or "r2" for regression. `positive` names the class to find.

    A score is a fair estimate only if the subset was chosen without these rows.
    """
    seed, cv = as_seed(random_state), 5 if cv is None else cv
    settings = Settings(
        evaluator=evaluator,
        sampler=sampler,
        preset=preset,
        params=params or {},
        plugins=(plugins,) if isinstance(plugins, str | PathLike) else tuple(plugins),
        metric=scoring,
        folds=cv,
        seed=seed,
        jobs=n_jobs,
    )
    plan = Plan.resolve(settings)
    require_one_target(y)
    table = table_from_arrays(X, y, positive, sample_weight, groups, task, plan.scoring.suited_task, order)
    require_every_row(table.data, np.shape(X)[0], cv)
    # A splitter's folds stay exactly as they are, so that the scores compare with other libraries'.
    is_number = isinstance(cv, int | np.integer)
    as_given = table if is_number else replace(table, data=replace(table.data, copies=None))
    masks, folds = _as_masks(subsets, table.data.n_features), folds_of(as_given, cv, seed)
    scores = cross_validate(table, masks, folds, plan.for_task(table.data.task))
    warn_of([*table.warnings, *split_warnings(table, folds)], depth=2)
    if is_number:  # There is no summary to say how these rows were split.
        grouping = f'The folds keep the rows of each "{table.grouped_by}" together, unless groups="none".'
        warn_of([*shuffling_warnings(table), *([grouping] if table.grouped_by else [])], depth=2)
    return scores


def _as_masks(subsets: Any, n_features: int) -> Masks:
    masks = np.atleast_2d(subsets)
    if masks.ndim != 2 or masks.shape[1] != n_features or not np.isin(masks, (0, 1)).all():
        raise InputError(f"subsets must be rows of {n_features} booleans, one for each column of X.")
    return masks.astype(bool)
