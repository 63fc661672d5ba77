"""Li and Tang: centroid undersampling with feedback, against a plain SVM and random undersampling."""

from common import columns, score, show

POSITIVES = {"iris": 2, "abalone": 3, "balance": -1, "yeast": 4}  # By falling size.
METHODS = {
    "Plain": (None, False),
    "Random": ("random", False),
    "Centroid": ("centroid", False),
    "With feedback": ("centroid", True),
}

rows = []
for name, place in POSITIVES.items():
    X, y = columns(name)
    label = y.value_counts().sort_index().sort_values(ascending=False, kind="stable").index[place]
    rows.append([f"{name}, {label} ({(y == label).mean():.0%})"])
    for sampler, feedback in METHODS.values():
        params = {"svm.class_weight": None, "svm.feedback": feedback}
        options = {"evaluator": "svm", "sampler": sampler, "params": params, "positive": label}
        rates = (
            score(X.drop(columns="sequence", errors="ignore"), y, metric, **options)
            for metric in ("precision", "recall")
        )
        rows[-1].append(" / ".join(f"{rate:.2f}" for rate in rates))
show(["Precision / recall", *METHODS], rows)
