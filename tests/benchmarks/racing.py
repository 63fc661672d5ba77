"""What racing saves and costs: the same searches with and without it, on 70% of the rows.

An argument names the evaluator: `rf_us` or `svm`.
"""

import sys

import numpy as np
from sklearn.metrics import get_scorer
from sklearn.model_selection import train_test_split

from fsframe.config.plan import Plan, Settings
from fsframe_plugins.estimators import SVMClassifier, UndersampledForestClassifier
from harness import load, print_table, search, timed

SETS = {"madelon": 3, "spambase": 3, "musk": 8, "sonar": 8}  # With their splits.


def measure(name, seed, abandon, cap, evaluator):
    X, y = load(name)
    train, test, known, truth = train_test_split(X, y, test_size=0.3, stratify=y, random_state=100 + seed)
    settings = Settings(
        "clonal", evaluator, budget=600, max_features=cap, seed=seed, params={"search.abandon": abandon}
    )
    found, seconds = timed(search, train, known, Plan.resolve(settings), -1)
    columns = found.winner.columns
    judge = SVMClassifier() if evaluator == "svm" else UndersampledForestClassifier(random_state=0)
    judge.fit(train[:, columns], known)
    return (
        found.leaders[0].search_score,
        get_scorer("roc_auc")(judge, test[:, columns], truth),
        seconds,
    )


if __name__ == "__main__":
    evaluator, rows = (*sys.argv, "rf_us")[1], []
    measure("sonar", 0, True, None, evaluator)  # Compile and load everything first.
    for cap in (None, 5):
        for name, splits in SETS.items():
            full, raced = (
                np.mean([measure(name, seed, each, cap, evaluator) for seed in range(splits)], axis=0)
                for each in (False, True)
            )
            rows.append(
                [
                    name,
                    cap or "",
                    *(f"{full[n]:.4f} → {raced[n]:.4f}" for n in (0, 1)),
                    f"{full[2] / raced[2]:.1f}×",
                ]
            )
    print_table(["Set", "Cap", "Best search score", "Held-out AUC", "Faster"], rows)
