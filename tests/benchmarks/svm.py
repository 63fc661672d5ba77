"""`svm` beside scikit-learn's and scikit-learn-intelex's SVC, on one thread.

All three score the same subsets on the same folds, with an RBF kernel and balanced class weights. Our time is
a whole `score_subsets` call, with its scaling. A peer's is its `fit` and `decision_function` calls alone, on
arrays standardised in advance, in the precision that is fastest for it.
"""

import sys
import tempfile

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearnex.svm import SVC as IntelSVC
from threadpoolctl import threadpool_limits

import fsframe
from harness import geometric_mean, half_subsets, load, print_table, run_measured, timed

SUBSETS = {"spambase": 8, "madelon": 8, "musk": 32, "sonar": 32}
LARGE = """
import numpy as np, fsframe
from sklearn.datasets import make_classification
X, y = make_classification(50_000, 30, n_informative=10, flip_y=0.05, random_state=0)
print(fsframe.score_subsets(X, y, np.eye(2, 30) == 0, evaluator="svm").mean())
"""


def score_with_peer(model, dtype, X, y, subsets, folds):
    scores, seconds = [], 0.0
    for subset in subsets:
        margins = np.zeros(len(y))
        for train, test in folds:
            points = np.ascontiguousarray(StandardScaler().fit(X[train]).transform(X)[:, subset], dtype)
            seconds += timed(model.fit, points[train], y[train])[1]
            margins[test], taken = timed(model.decision_function, points[test])
            seconds += taken
        scores.append(roc_auc_score(y, margins))
    return np.array(scores), seconds


def compare(name, count, **params):
    """Seconds per subset, the ratios to each peer, the mean AUCs, and the largest gap to SVC's AUC."""
    X, y = load(name)
    subsets = half_subsets(count, X.shape[1])
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    ours = {"evaluator": "svm", "params": {f"svm.{key}": value for key, value in params.items()}}
    scores, seconds = timed(fsframe.score_subsets, X, y, subsets, cv=folds, positive=1, n_jobs=1, **ours)
    peers = SVC(class_weight="balanced", **params), IntelSVC(class_weight="balanced", n_jobs=1, **params)
    (theirs, slow), (_, fast) = (
        score_with_peer(*peer, X, y, subsets, folds) for peer in zip(peers, (float, np.float32), strict=True)
    )
    return (
        seconds / count,
        slow / seconds,
        fast / seconds,
        scores.mean(),
        theirs.mean(),
        abs(scores - theirs).max(),
    )


def line(name, seconds, slow, fast, ours, theirs, gap):
    return [
        name,
        f"{1000 * seconds:.1f}",
        f"{slow:.1f}×",
        f"{fast:.1f}×",
        f"{ours:.4f}",
        f"{theirs:.4f}",
        f"{gap:.4f}",
    ]


def main():
    compare("sonar", 1)  # Compile and load everything first.
    results = {name: compare(name, count) for name, count in SUBSETS.items()}
    rows = [line(name, *result) for name, result in results.items()]
    means = [f"{geometric_mean([result[k] for result in results.values()]):.1f}×" for k in (1, 2)]
    rows.append(["mean", "", *means, "", "", ""])
    rows.append(line("spambase, C = 100", *compare("spambase", 2, C=100)))
    rows += [line(f"{name}, linear", *compare(name, 2, kernel="linear")) for name in ("spambase", "musk")]
    print_table(["Set", "ms a subset", "vs SVC", "vs intelex", "AUC", "SVC", "Largest gap"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
    with tempfile.TemporaryDirectory() as folder:
        auc, seconds, megabytes = run_measured([sys.executable, "-c", LARGE], folder)
    print(f"50,000 rows, two subsets on all cores: AUC {float(auc):.4f}, {seconds:.0f} s, {megabytes:.0f} MB")
