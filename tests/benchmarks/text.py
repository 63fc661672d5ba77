"""Words chosen from documents, on three stratified 70/30 splits of each set.

Every method has the same terms, from the training rows, and the same model judges them on the test rows.
"""

import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import fsframe
from fsframe_plugins.estimators import NBSVMClassifier
from harness import data_path, print_table, run_parts, timed

SEEDS = range(3)
CAP = 100
PUBLISHED = {"rt_s": (78.1, 79.4), "mpqa": (85.3, 86.3), "subj": (92.4, 93.2)}


def reproduction(folder):
    rows = []
    for ngrams in (1, 2):
        rows.append([f"Up to {ngrams}"])
        for name, published in PUBLISHED.items():
            data = fsframe.read_data(
                data_path(f"text/{name}.csv.gz"), text="text", params={"text.ngrams": ngrams}
            )
            every = np.ones(data.n_features, bool)
            (accuracy,) = fsframe.score_subsets(
                data.values, data.labels, every, evaluator="nbsvm", cv=10, scoring="accuracy"
            )
            rows[-1].append(f"{100 * accuracy:.1f} ({published[ngrams - 1]})")
    print_table(["Words in a term", *PUBLISHED], rows)


def search(folder, data, **options):
    with tempfile.TemporaryDirectory(dir=folder) as out:
        return fsframe.run_search(data, progress=False, out=out, **{"evaluator": "nbsvm"} | options)


def against_chi_squared(name, seed, folder):
    frame = pd.read_csv(data_path(f"text/{name}.csv.gz"), keep_default_na=False)[["text", "class"]]
    train, test = train_test_split(
        np.arange(len(frame)), test_size=0.3, stratify=frame["class"], random_state=seed
    )
    data = fsframe.read_data(frame, text="text")
    X, y, names = data.values.tocsr(), data.labels, pd.Index(data.schema.names)
    known = np.flatnonzero(X[train].sum(axis=0))

    def judged(columns):
        model = NBSVMClassifier().fit(X[train][:, columns], y[train])
        return roc_auc_score(y[test], model.decision_function(X[test][:, columns]))

    def ours(**options):
        return names.get_indexer(
            search(folder, frame.iloc[train], text="text", validate="none", seed=seed, **options)["selected"]
        )

    free, seconds = timed(ours)
    filters = (
        SelectKBest(chi2, k=CAP).fit(each[train][:, known], y[train]).get_support() for each in (X, X > 0)
    )
    capped = judged(ours(max_features=CAP)), *(judged(known[each]) for each in filters)
    return len(known), judged(known), len(free), judged(free), seconds, *capped


def selection(folder):
    rows = []
    for name in ("lingspam", "sms", "waimai"):
        means = np.mean([against_chi_squared(name, seed, folder) for seed in SEEDS], axis=0)
        rows.append([name, *map(format, means, [",.0f", ".4f", ",.0f", ".4f", ".1f", ".4f", ".4f", ".4f"])])
    print_table(
        ["Set", "Terms", "All", "Kept", "AUC", "Seconds", f"Cap of {CAP}", "Chi², counts", "Chi², presence"],
        rows,
    )


def pages(folder, evaluators=("nbsvm", "rf_us")):
    with tarfile.open(data_path("text/webkb.tar.gz")) as archive:
        archive.extractall(folder, filter="data")
    rows = []
    for evaluator in evaluators:
        for seed in SEEDS:
            options = {"evaluator": evaluator, "metric": "accuracy", "max_features": 500, "seed": seed}
            result = search(folder, Path(folder, "webkb"), **options)
            scores = (f"{result['validation'][key]:.3f}" for key in ("selected", "all_features"))
            rows.append([evaluator, seed, result["size"], *scores, f"{result['seconds']:.0f}"])
    print_table(["Evaluator", "Seed", "Words", "Accuracy", "All terms", "Seconds"], rows)


if __name__ == "__main__":
    run_parts(reproduction, selection, pages)
