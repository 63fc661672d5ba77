"""Other libraries' models in `score_subsets`, beside a loop over `cross_val_score`.

Both get the same subsets and folds. They take turns, and the best of five times counts.
"""

import warnings

from lightgbm import LGBMClassifier
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import fsframe
from harness import half_subsets, load, print_table, timed

MODELS = {
    "DummyClassifier": (DummyClassifier(), 20),
    "k-NN": (KNeighborsClassifier(), 20),
    "Scaler and logistic regression": (make_pipeline(StandardScaler(), LogisticRegression()), 20),
    "LightGBM": (LGBMClassifier(n_jobs=1, verbose=-1), 4),
    "RandomForestClassifier": (RandomForestClassifier(random_state=0), 2),
}


def ratio(model, count, name, jobs):
    X, y = load(name)
    subsets = half_subsets(count, X.shape[1])
    options = {"cv": list(StratifiedKFold(5).split(X, y)), "scoring": "roc_auc", "n_jobs": jobs}
    runs = [
        (
            timed(fsframe.score_subsets, X, y, subsets, evaluator=model, **options)[1],
            timed(lambda: [cross_val_score(model, X[:, subset], y, **options) for subset in subsets])[1],
        )
        for _ in range(5)
    ]
    ours, theirs = map(min, zip(*runs, strict=True))
    return f"{theirs / ours:.2f}×"


if __name__ == "__main__":
    cases = [(name, jobs) for jobs in (1, 2) for name in ("sonar", "spambase")]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        rows = [[label, *(ratio(*model, *case) for case in cases)] for label, model in MODELS.items()]
    print_table(["Model", *(f"{name}, {jobs} job{'s' * (jobs > 1)}" for name, jobs in cases)], rows)
