"""`rf` for regression, beside scikit-learn's and scikit-learn-intelex's forests, on one thread.

All three grow 100 trees and try every column at each node, for the same subsets and folds. Our time is a
whole `score_subsets` call. A peer's is its `fit` and `predict` calls alone.
"""

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearnex.ensemble import RandomForestRegressor as IntelForest
from threadpoolctl import threadpool_limits

import fsframe
from harness import half_subsets, print_table, table_path, timed

SUBSETS = 3


def load_regression(name):
    frame = pd.read_csv(table_path(name))
    return pd.get_dummies(frame.iloc[:, :-1]).to_numpy(float), frame.iloc[:, -1].to_numpy(float)


def score_with_peer(model, X, y, subsets, folds):
    runs = [timed(cross_val_predict, model, X[:, subset], y, cv=folds) for subset in subsets]
    return np.mean([r2_score(y, predicted) for predicted, _ in runs]), sum(seconds for _, seconds in runs)


def compare(name, X, y):
    subsets, folds = half_subsets(SUBSETS, X.shape[1]), list(KFold(5, shuffle=True, random_state=0).split(X))
    options = {"evaluator": "rf", "params": {"rf.trees": 100}, "task": "regression", "n_jobs": 1}
    ours, seconds = timed(fsframe.score_subsets, X, y, subsets, cv=folds, **options)
    theirs, slow = score_with_peer(RandomForestRegressor(random_state=0), X, y, subsets, folds)
    filled = np.where(np.isnan(X), np.nanmean(X, axis=0), X).astype(np.float32)  # As intelex likes it.
    fast = score_with_peer(IntelForest(n_jobs=1, random_state=0), filled, y, subsets, folds)[1]
    ratios = f"{slow / seconds:.1f}×", f"{fast / seconds:.1f}×"
    return [name, f"{1000 * seconds / SUBSETS:.0f}", *ratios, f"{ours.mean():.4f}", f"{theirs:.4f}"]


def main():
    diabetes = load_diabetes(return_X_y=True)
    compare("", *diabetes)  # Compile and load everything first.
    rows = [compare(name, *load_regression(name)) for name in ("communities", "abalone")]
    rows += [compare("diabetes", *diabetes), compare("Friedman 1", *make_friedman1(5000, 20, random_state=0))]
    print_table(["Set", "ms a subset", "vs scikit-learn", "vs intelex", "R²", "scikit-learn"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
