"""A default search with the user's own model, beside other selectors with that model, on all cores.

Each selector's `fit` is timed after a first one has started its processes. The model is then fitted on the
chosen columns, and scored on the rows that were held out.
"""

import warnings

import numpy as np
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import peers
from fsframe import FeatureSearch
from harness import geometric_mean, print_table, run_parts, timed
from suite import ALL, KINDS, split

SOME = ("spambase", "cells", "attrition", "musk", "alzheimer")


def rfecv(model, X, y, seed):
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    return RFECV(model, step=0.05, cv=folds, scoring="roc_auc", n_jobs=-1).fit(X, y).get_support(indices=True)


def ours(model, X, y, seed, size=None):
    return (
        FeatureSearch(evaluator=model, max_features=size, random_state=seed)
        .fit(X, y)
        .get_support(indices=True)
    )


def race(model, names, peer, n_splits=2, own=ours, scales=False):
    rows, results = [], []
    X, _, y, _ = split("sonar", 0)
    for select in (own, peer, own):
        select(model, X, y, 0)
    for name in names:
        outcomes = []
        for number in range(1 if name in KINDS["large"] else n_splits):
            X, unseen, y, truth = split(name, number)
            if scales:
                X, unseen = map(StandardScaler().fit(X).transform, (X, unseen))
            for select in (own, peer):
                columns, seconds = timed(select, model, X, y, number)
                auc = get_scorer("roc_auc")(clone(model).fit(X[:, columns], y), unseen[:, columns], truth)
                outcomes.append([seconds, len(columns), auc])
        results.append(np.reshape(outcomes, (-1, 2, 3)).mean(axis=0))
        rows.append(
            [name, *(f"{seconds:.1f} / {size:.0f} / {auc:.3f}" for seconds, size, auc in results[-1])]
        )
    print_table([type(model).__name__, "fsframe", "The peer"], rows)
    (seconds, sizes, aucs), (peer_seconds, peer_sizes, peer_aucs) = np.transpose(results, (1, 2, 0))
    speed, fewer = geometric_mean(peer_seconds / seconds), geometric_mean(peer_sizes / sizes)
    print(f"{speed:.2g}× as fast, {fewer:.1f}× fewer columns, AUC {np.mean(aucs - peer_aucs):+.4f}")


def lightgbm(_):
    race(LGBMClassifier(importance_type="gain", n_jobs=1, verbose=-1), ALL, rfecv, n_splits=4)


def xgboost(_):
    race(XGBClassifier(importance_type="total_gain", n_jobs=1), SOME, rfecv)


def logistic(_):
    race(LogisticRegression(), SOME, rfecv, scales=True)


def catboost(_):
    def select_features(model, X, y, seed):
        found = clone(model).select_features(
            X, y, features_for_select=range(X.shape[1]), num_features_to_select=12
        )
        return np.array(found["selected_features"])

    model = CatBoostClassifier(iterations=200, logging_level="Silent", allow_writing_files=False)
    race(model, SOME[:3], select_features, own=lambda *given: ours(*given, size=12))


def tall(_):
    """A million rows of 50 columns: ten causes of falling strength, a noisy copy of each, and noise."""
    rows = []
    FeatureSearch().fit(*split("sonar", 0)[::2])
    for weakest in (0.5, 0.25):
        rng = np.random.default_rng(7)
        X = rng.normal(size=(1_000_000, 50))
        y = X[:, :10] @ np.linspace(1.5, weakest, 10) + rng.logistic(size=len(X)) > 2
        X[:, 10:20] = X[:, :10] + rng.normal(scale=0.5, size=(len(X), 10))
        outcomes = timed(ours, "rf_us", X, y, 0), timed(peers.lightgbm_elimination, X, y, 0, 10, jobs=None)
        rows.append(
            [weakest, *(f"{seconds:.0f} s, {(kept < 10).sum()} of {len(kept)}" for kept, seconds in outcomes)]
        )
    print_table(["The weakest cause", "fsframe", "LightGBM elimination"], rows)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        run_parts(lightgbm, xgboost, logistic, catboost, tall)
