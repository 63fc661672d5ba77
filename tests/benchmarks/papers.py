"""The claims of the papers behind the samplers, NSDC, feedback and NBSVM, on public data."""

import sys
import tempfile
import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.datasets import make_circles
from sklearn.metrics.cluster import adjusted_rand_score, contingency_matrix
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler, minmax_scale
from threadpoolctl import threadpool_limits

import fsframe
from fsframe_plugins.estimators import NSDC, NBSVMClassifier, SupportVectorSampler, SVMClassifier
from harness import load, load_text, print_table, run_measured, table_path, timed

SEEDS = range(3)
SPARSE = """
import numpy as np, time
from scipy.sparse import random_array
from fsframe_plugins.estimators import NSDC
X = random_array((20_000, 10_000), density=0.005, rng=0)
start = time.perf_counter()
NSDC().fit(X)
print(time.perf_counter() - start)
"""


def table(name):
    frame = pd.read_csv(table_path(name))
    return frame.iloc[:, :-1], frame.iloc[:, -1].astype(str)


def score(X, y, metric, **options):
    everything, shared = np.ones(X.shape[1]), {"scoring": metric, "n_jobs": 1, **options}
    return np.mean([fsframe.score_subsets(X, y, everything, random_state=seed, **shared) for seed in SEEDS])


def clustering():
    sets = {"circles": make_circles(1000, noise=0.05, factor=0.5, random_state=100)}
    sets |= {name: table(name) for name in ("iris", "wine", "glass")}
    rows = []
    for name, (X, y) in sets.items():
        k, row = len(set(y)), [name]
        spectral = SpectralClustering(k, affinity="nearest_neighbors", random_state=0)
        for model in (NSDC(), KMeans(k, random_state=0), spectral):
            runs = [timed(model.fit_predict, minmax_scale(X)) for _ in range(3)]
            labels, seconds = runs[0][0], min(seconds for _, seconds in runs)
            purity = contingency_matrix(y, labels).max(axis=0).sum() / len(y)
            row.append(f"{purity:.2f} / {adjusted_rand_score(y, labels):.2f} / {1000 * seconds:.0f}")
        rows.append(row)
    print_table(["Purity / ARI / ms", "NSDC", "k-means", "Spectral"], rows)


def undersampling():
    samplers, rows = [None, "random", "kmeans", "centroid", "nsdc"], []
    sets = {name: (*load_text(name), "nbsvm") for name in ("sms", "lingspam")}
    sets |= {name: (*load(name), "svm") for name in ("spambase", "sylva")}
    for name, (X, y, evaluator) in sets.items():
        cells = [
            " / ".join(
                f"{score(X, y, metric, evaluator=evaluator, sampler=sampler):.3f}"
                for metric in ("accuracy", "auc")
            )
            for sampler in samplers
        ]
        rows.append([f"{name}, {evaluator}", *cells])
    print_table(["Accuracy / AUC", *map(str, samplers)], rows)


def feedback():
    methods = {
        "Plain": (None, False),
        "Random": ("random", False),
        "Centroid": ("centroid", False),
        "With feedback": ("centroid", True),
    }
    rows = []
    for name, positive in {"iris": 2, "abalone": 3, "balance": -1, "yeast": 4}.items():
        X, labels = table(name)
        label, row = (
            labels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index[positive],
            [],
        )
        for sampler, is_on in methods.values():
            params = {"svm.class_weight": None, "svm.feedback": is_on}
            options = {"evaluator": "svm", "sampler": sampler, "params": params, "positive": label}
            row.append(
                " / ".join(f"{score(X, labels, metric, **options):.2f}" for metric in ("precision", "recall"))
            )
        rows.append([f"{name}, {label} ({np.mean(labels == label):.0%})", *row])
    print_table(["Precision / recall", *methods], rows)


def reduction():
    rows = []
    for name in ("spambase", "sylva", "musk", "madelon"):
        X, y = load(name)
        train, test, labels, _ = train_test_split(X, y, stratify=y, random_state=0)
        train, test = map(StandardScaler().fit(train).transform, (train, test))
        sampler = SupportVectorSampler()
        kept = sampler.fit_resample(train, labels)
        full, slow = timed(SVMClassifier().fit, train, labels)
        again = SVMClassifier(gamma=sampler.gamma_, class_weight=sampler.class_weight_, standardise=False)
        agreement = np.mean(timed(again.fit, *kept)[0].predict(test) == full.predict(test))
        fast = timed(again.fit, *kept)[1]
        rows.append([name, f"{len(kept[1]) / len(labels):.0%}", f"{agreement:.2%}", f"{fast / slow:.0%}"])
    print_table(["Set", "Rows kept", "Same predictions", "Time to retrain"], rows)


def refinement():
    (X, y), rows = load_text("subj"), []
    for method in ("none", "pca_sgd", "minibatch", "sgd", "batch"):
        model, seconds = timed(NBSVMClassifier(refine=method, random_state=0).fit, X, y)
        losses, accuracy = (
            model.loss_curve_,
            score(X, y, "accuracy", evaluator="nbsvm", params={"nbsvm.refine": method}),
        )
        curve = (
            [f"{losses[0]:.4f} to {losses[-1]:.4f}", np.sum(np.diff(losses) > 0)] if len(losses) else ["", ""]
        )
        rows.append([method, *curve, f"{1000 * seconds:.0f}", f"{accuracy:.4f}"])
    print_table(["Refinement", "Loss", "Epochs in which it rose", "ms", "Accuracy"], rows)


if __name__ == "__main__":
    parts = [clustering, undersampling, feedback, reduction, refinement]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for part in parts:
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
    with tempfile.TemporaryDirectory() as folder:
        seconds, _, megabytes = run_measured([sys.executable, "-c", SPARSE], folder)
    print(f"NSDC on 20,000 sparse rows: {float(seconds):.1f} s, and {megabytes:.0f} MB in the whole process")
