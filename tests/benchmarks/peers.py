"""Other selectors, each a function from training rows to column numbers. Wrappers drive fsframe's forest."""

import math
import random

import numpy as np
from boruta import BorutaPy
from lightgbm import LGBMClassifier
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import RFECV, f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import lasso_path
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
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


def lightgbm_elimination(X, y, seed, size, jobs=1):
    """Drop the fifth of the columns with the least gain, and refit."""
    columns, model = np.arange(X.shape[1]), LGBMClassifier(importance_type="gain", n_jobs=jobs, verbose=-1)
    while len(columns) > size:
        gains = model.fit(X[:, columns], y).feature_importances_
        columns = columns[np.argsort(-gains, kind="stable")[: max(size, int(0.8 * len(columns)))]]
    return columns


def standardised(X):
    return StandardScaler().fit_transform(SimpleImputer(keep_empty_features=True).fit_transform(X))


def lasso(X, y, seed, size):
    """The largest weights at the first point of the path that has enough of them."""
    path = np.abs(lasso_path(standardised(X), y - y.mean(), eps=0.01, tol=1e-3)[1])
    point = min(
        np.searchsorted(np.maximum.accumulate(np.count_nonzero(path, axis=0)), size), path.shape[1] - 1
    )
    return np.argsort(-path[:, point], kind="stable")[:size]


def mrmr(X, y, seed, size):
    """Each column's F statistic, over its mean correlation with those already chosen."""
    X = standardised(X)
    relevance = np.nan_to_num(f_classif(X, y)[0])
    columns = [relevance.argmax()]
    while len(columns) < size:
        merits = relevance / np.abs(X.T @ X[:, columns] / len(X)).clip(0.001).mean(axis=1)
        merits[columns] = -np.inf
        columns.append(merits.argmax())
    return np.array(columns)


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
