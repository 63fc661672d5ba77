"""Other selectors, each a function from training rows to column numbers. All drive fsframe's forest."""

import math
import random

import numpy as np
from boruta import BorutaPy
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import RFE, RFECV
from sklearn.model_selection import StratifiedKFold
from sklearn_genetic import GAFeatureSelectionCV

from fsframe import Workers
from fsframe.data.sources import table_from_arrays
from fsframe.evaluation.checked_evaluator import CheckedEvaluator
from fsframe.evaluation.folds import make_folds
from fsframe.evaluation.metrics import METRICS
from fsframe.evaluation.scorer import Scorer
from fsframe_plugins.estimators import UndersampledForestClassifier
from fsframe_plugins.evaluators.forest.evaluator import UndersampledForest

TREES = 100  # In all, as in scikit-learn's own forest.


def forest(y, seed, kind=UndersampledForestClassifier):
    parts = round(np.bincount(y).max() / np.bincount(y).min())
    return kind(math.ceil(TREES / parts), n_jobs=1, random_state=seed)


def rfecv(X, y, seed):
    folds, step = StratifiedKFold(5, shuffle=True, random_state=seed), max(1, X.shape[1] // 50)
    return RFECV(forest(y, seed), step=step, cv=folds, scoring="roc_auc").fit(X, y).get_support(indices=True)


def rfe_to_five(X, y, seed):
    """Two per cent of the columns at a time, and the last 50 one by one."""
    columns = np.arange(X.shape[1])
    for size, step in ((50, max(1, X.shape[1] // 50)), (5, 1)):
        if size < len(columns):
            selector = RFE(forest(y, seed), n_features_to_select=size, step=step)
            columns = columns[selector.fit(X[:, columns], y).support_]
    return columns


class BorutaForest(UndersampledForestClassifier):
    def set_params(self, n_estimators=None, **params):  # Boruta sets a parameter that this forest lacks.
        return super().set_params(**params)


def boruta(X, y, seed):
    filled = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)  # Boruta refuses missing values.
    selector = BorutaPy(forest(y, seed, BorutaForest), n_estimators=TREES, random_state=seed).fit(filled, y)
    return np.flatnonzero(selector.ranking_ <= max(2, selector.ranking_.min()))  # Confirmed or tentative.


def wrapper_task(X, y, seed):
    """A stand-in table whose cells are column numbers, and a scorer that gives them fsframe's own score."""
    data = table_from_arrays(X, y, None, None, None).data
    scorer = Scorer(
        data,
        make_folds(data, 5, seed),
        CheckedEvaluator("rf_us", UndersampledForest()),
        METRICS["roc_auc"],
        seed,
        Workers(1),
    )

    def score(_, numbers, __):
        return next(scorer.scores(np.isin(np.arange(X.shape[1]), numbers[0])[None]))

    stand_in = np.tile(np.arange(X.shape[1]), (4, 1)), np.array([0, 1, 0, 1])
    return stand_in, {"estimator": DummyClassifier(), "scoring": score, "cv": [([0, 1], [2, 3])]}


def genetic(X, y, seed):
    """990 evaluations, about the most that a default search spends."""
    stand_in, task = wrapper_task(X, y, seed)
    random.seed(seed)
    selector = GAFeatureSelectionCV(**task, population_size=30, generations=16, verbose=False)
    return np.flatnonzero(selector.fit(*stand_in).support_)


def forward(X, y, seed):
    """Floating forward selection of up to 10 columns. Each further one would cost a pass over all."""
    stand_in, task = wrapper_task(X, y, seed)
    selector = SequentialFeatureSelector(**task, k_features=(1, 10), floating=True)
    return np.array(selector.fit(*stand_in).k_feature_idx_)
