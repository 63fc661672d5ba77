"""The held-out AUC and the size of each selector's subsets, under one independent judge.

It takes about an hour. Given a folder, it keeps each result there, and later computes only what is missing.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import peers
from fsframe.config.plan import Plan, Settings
from harness import geometric_mean, print_table, search
from suite import PLANTED, PUBLIC, SMALL, judge, split, split_numbers


def ours(X, y, seed, **settings):
    return np.flatnonzero(search(X, y, Plan.resolve(Settings(seed=seed, **settings)), jobs=-1).winner.columns)


FREE = {
    "All features": lambda X, y, seed: np.arange(X.shape[1]),
    "RFECV": peers.rfecv,
    "sklearn-genetic-opt": peers.genetic,
    "Boruta": peers.boruta,
    "mlxtend": peers.forward,
    "fsframe clonal": ours,
}
CAPPED = {
    "RFE to 5": peers.rfe_to_five,
    "fsframe rfe, cap 5": partial(ours, algo="rfe", max_features=5, params={"search.guide": "none"}),
    "fsframe clonal, cap 5": partial(ours, max_features=5),
}


def measure(method, name, folder):
    """The mean AUC and the mean size over the set's splits."""
    results = []
    for number in split_numbers(name):
        path = folder / f"{method}-{name}-{number}.json"
        if not path.exists():
            X, _, y, _ = split(name, number)
            columns = (FREE | CAPPED)[method](X, y, number)
            path.write_text(json.dumps([judge(name, number, columns), len(columns)]))
        results.append(json.loads(path.read_text()))
    return np.mean(results, axis=0)


def compare(methods, names, folder):
    rows = []
    for method in methods:
        aucs, sizes = np.array([measure(method, name, folder) for name in names]).T
        cells = [f"{auc:.3f} / {size:.0f}" for auc, size in zip(aucs, sizes, strict=True)]
        rows.append([method, *cells, f"{aucs.mean():.4f} / {geometric_mean(sizes):.1f}"])
    print_table(["Method", *names, "Mean"], rows)


def main(folder):
    folder.mkdir(exist_ok=True)
    compare(FREE, PUBLIC, folder)
    compare(FREE, PLANTED, folder)
    compare(CAPPED, ("madelon", "spambase", "musk"), folder)
    compare(CAPPED, SMALL, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
