"""The held-out AUC and the size of each selector's subsets, under one independent judge.

Name the parts to run. `slow_peers` takes about an hour, and the others a few minutes each.
"""

import warnings
from functools import partial

import numpy as np
from joblib import Parallel, delayed

import peers
from fsframe.config.plan import Plan, Settings
from harness import geometric_mean, print_table, run_parts, search
from suite import ALL, KINDS, PLANTED, PUBLIC, judge, split, split_numbers


def ours(X, y, seed, size=None):
    return np.flatnonzero(search(X, y, Plan.resolve(Settings(seed=seed, max_features=size))).winner.columns)


FREE = {"All features": lambda X, y, seed: np.arange(X.shape[1]), "RFECV": peers.rfecv, "fsframe": ours}
SLOW = {"sklearn-genetic-opt": peers.genetic, "Boruta": peers.boruta, "mlxtend": peers.forward}
CAPPED = {
    "LightGBM elimination": peers.lightgbm_elimination,
    "Lasso": peers.lasso,
    "mRMR": peers.mrmr,
    "fsframe": ours,
}


def on_split(select, name, number):
    X, _, y, _ = split(name, number)
    with warnings.catch_warnings(action="ignore"):
        columns = np.sort(select(X, y, number))
    return judge(name, number, columns), len(columns)


def measure(select, name):
    """The mean AUC and the mean size over the set's splits."""
    return np.mean(
        Parallel(-1)(delayed(on_split)(select, name, number) for number in split_numbers(name)), axis=0
    )


def compare(methods, names):
    results = np.array([[measure(select, name) for select in methods.values()] for name in names])
    rows = [
        [name, *(f"{auc:.3f} / {size:.0f}" for auc, size in own)]
        for name, own in zip(names, results, strict=True)
    ]
    means = [f"{aucs.mean():.4f} / {geometric_mean(sizes):.1f}" for aucs, sizes in results.transpose(1, 2, 0)]
    print_table(["Set", *methods], [*rows, ["Mean", *means]])


def free(_):
    compare(FREE, ALL)
    compare(FREE, PLANTED)


def slow_peers(_):
    compare(SLOW | {"fsframe": ours}, PUBLIC)


def capped(_):
    for size in (5, 12):
        rows = []
        for method, select in CAPPED.items():
            aucs = {name: measure(partial(select, size=size), name)[0] for name in ALL}
            rows.append(
                [
                    method,
                    *(f"{np.mean([aucs[name] for name in names]):.4f}" for names in (*KINDS.values(), ALL)),
                ]
            )
        print_table([f"Cap of {size}", *KINDS, "all"], rows)


if __name__ == "__main__":
    run_parts(free, capped, slow_peers)
