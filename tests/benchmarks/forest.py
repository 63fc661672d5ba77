"""`rf_us` beside scikit-learn's and scikit-learn-intelex's forests, on one thread.

All three score the same subsets on the same folds and balanced parts, with 100 trees a forest.
Our time is a whole `score_subsets` call, with its binning. A peer's is its `fit` and
`predict_proba` calls alone, on float32 arrays cut in advance.
"""

import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearnex.ensemble import RandomForestClassifier as IntelForest

import fsframe
from fsframe.data.sources import table_from_arrays
from fsframe_plugins.evaluators.forest.training import ForestSettings, Training
from harness import geometric_mean, half_subsets, load, print_table, timed

SUBSETS = {"sylva": 3, "spambase": 8, "madelon": 8, "musk": 16, "sonar": 16}
TREES = 100


def our_parts(X, y, folds):
    """The rows of each part of each fold, exactly as `rf_us` cuts them with seed 0."""
    data, shape = table_from_arrays(X, y, 1, None, None).data, ForestSettings(TREES, 0, None, False)
    trainings = [
        Training(data, train, shape, np.random.SeedSequence([0, n])) for n, (train, _) in enumerate(folds)
    ]
    return [[training.rows[part] for part in training.parts] for training in trainings]


def score_with_peer(forest_class, X, y, subsets, folds, parts):
    scores, seconds = [], 0.0
    for subset in subsets:
        columns, predicted = X[:, subset].astype(np.float32), np.zeros(len(y))
        for (_, test), fold_parts in zip(folds, parts, strict=True):
            for seed, rows in enumerate(fold_parts):
                forest = forest_class(TREES, n_jobs=1, random_state=seed)
                seconds += timed(forest.fit, columns[rows], y[rows])[1]
                probabilities, taken = timed(forest.predict_proba, columns[test])
                predicted[test] += probabilities[:, 1] / len(fold_parts)
                seconds += taken
        scores.append(roc_auc_score(y, predicted))
    return scores, seconds


def score_with_ours(X, y, subsets, folds):
    options = {"params": {"rf_us.trees": TREES}, "cv": folds, "positive": 1, "n_jobs": 1}
    return timed(fsframe.score_subsets, X, y, subsets, **options)


def compare(name, count):
    """Mean AUC and seconds per subset, for ours and then each peer."""
    X, y = load(name)
    subsets = half_subsets(count, X.shape[1])
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    parts = our_parts(X, y, folds)
    results = [score_with_ours(X, y, subsets, folds)]
    results += [
        score_with_peer(peer, X, y, subsets, folds, parts) for peer in (RandomForestClassifier, IntelForest)
    ]
    return [np.mean(scores) for scores, _ in results], [seconds / count for _, seconds in results]


def main():
    compare("sonar", 1)  # Compile and load everything first.
    wall, processor = time.perf_counter(), time.process_time()
    results = {name: compare(name, count) for name, count in SUBSETS.items()}
    cores = (time.process_time() - processor) / (time.perf_counter() - wall)

    aucs, seconds = (np.array(column) for column in zip(*results.values(), strict=True))
    ratios = seconds[:, 1:] / seconds[:, :1]
    rows = [
        [name, f"{1000 * own:.1f}", *(f"{r:.1f}×" for r in ratio), *(f"{a:.4f}" for a in auc)]
        for name, own, ratio, auc in zip(results, seconds[:, 0], ratios, aucs, strict=True)
    ]
    rows.append(
        ["mean", "", *(f"{geometric_mean(r):.1f}×" for r in ratios.T), *(f"{a:.4f}" for a in aucs.mean(0))]
    )
    print_table(
        ["Set", "ms a subset", "vs scikit-learn", "vs intelex", "AUC", "scikit-learn", "intelex"], rows
    )
    print(f"Cores in use: {cores:.2f}")


if __name__ == "__main__":
    main()
