"""What `fsframe explain` finds on planted tables, and what it and the importances cost.

Name the parts to run. `boruta` takes about a quarter of an hour, and the others a few minutes each.
"""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from boruta import BorutaPy
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import get_scorer

import fsframe
from fsframe import FeatureSearch
from fsframe.data.sources import table_from_arrays
from fsframe.explanation.relevance import q_values
from harness import geometric_mean, load, print_table, run_fsframe, run_parts, table_path, timed
from suite import data_set

TABLES, BORUTA_TABLES = 100, 10
FDR = 0.1
KINDS = ("independent", "correlated blocks", "interacting pairs", "100 × 5,000", "50 : 1")
STRENGTHS = np.array([1.2, 0.8, 0.5, 0.35, 0.25, 0.2])


def planted(kind, seed):
    """X, y, the columns that cause y, and how many of the first columns are related to it."""
    rng = np.random.default_rng([KINDS.index(kind), seed])
    shape = {"100 × 5,000": (100, 5000), "50 : 1": (5000, 50)}.get(kind, (1000, 60))
    X, causes = rng.normal(size=shape), np.arange(6)
    if kind == "correlated blocks":  # Blocks of five at r = 0.7, of which six hold a cause.
        X = 0.3**0.5 * X + 0.7**0.5 * rng.normal(size=(len(X), 12)).repeat(5, axis=1)
        causes = 5 * causes
    signal = X[:, causes] @ STRENGTHS
    if kind == "interacting pairs":
        signal = (X[:, 0:6:2] * X[:, 1:6:2]) @ [2, 1.2, 0.8]
    signal = signal * (2.5 if kind == "100 × 5,000" else 1) + rng.logistic(size=len(X))
    y = signal > np.quantile(signal, 50 / 51 if kind == "50 : 1" else 0.5)
    n_related = 30 if kind == "correlated blocks" else 6
    X[:, n_related::3], X[:, n_related + 1 :: 3] = X[:, n_related::3] > 1.5, np.exp(X[:, n_related + 1 :: 3])
    return X, y.astype(int), causes, n_related


def ours(X, y):
    return q_values(table_from_arrays(X, y).data, 0) <= FDR


def peer(X, y):
    return (
        BorutaPy(RandomForestClassifier(max_depth=5), n_estimators="auto", random_state=0).fit(X, y).support_
    )


def outcome(test, kind, seed, shuffles=False):
    """The share of false discoveries, the causes found, and the seconds."""
    X, y, causes, n_related = planted(kind, seed)
    if shuffles:
        y, n_related = np.random.default_rng(seed).permutation(y), 0
    found, seconds = timed(test, X, y)
    return found[n_related:].sum() / max(1, found.sum()), found[causes].sum(), seconds


def over_tables(function, count, *arguments, **options):
    return np.array(Parallel(-1)(delayed(function)(*arguments, seed, **options) for seed in range(count)))


def relevance(_):
    rows = []
    for kind in KINDS:
        rate, causes, _ = over_tables(outcome, TABLES, ours, kind).mean(axis=0)
        on_noise = over_tables(outcome, TABLES, ours, kind, shuffles=True)[:, 0].mean()
        rows.append([kind, f"{rate:.1%}", f"{causes:.1f}", f"{on_noise:.0%}"])
    print_table(["Tables", "False discovery rate", "Causes of 6", "Any call on shuffled labels"], rows)
    print(f"madelon: {ours(*load('madelon')).sum()} relevant")


def boruta(_):
    rows = []
    for kind in KINDS:
        own, theirs = (over_tables(outcome, BORUTA_TABLES, test, kind) for test in (ours, peer))
        cells = [f"{each[:, 0].mean():.1%} / {each[:, 1].mean():.1f}" for each in (own, theirs)]
        rows.append([kind, *cells, f"{np.median(theirs[:, 2]) / np.median(own[:, 2]):,.0f}×"])
    print_table(["Tables", "fsframe: rate / causes", "Boruta", "As fast"], rows)


def copies_named(seed):
    """Whether an exact copy is named, one at r = 0.99, and any independent column."""
    X, y, _, _ = planted("independent", seed)
    X[:, 58], X[:, 59] = X[:, 1], 0.99 * X[:, 0] + 0.141 * np.random.default_rng(seed).normal(size=len(X))
    named = FeatureSearch(n_jobs=1, random_state=seed).fit(X, y).explain(X, y, resamples=2)["stand_ins"]
    pairs = [{int(kept), int(other)} for kept, others in named.items() for other in others]
    return {1, 58} in pairs, {0, 59} in pairs, any(pair not in ({1, 58}, {0, 59}) for pair in pairs)


def stand_ins(_):
    shares = over_tables(copies_named, TABLES).mean(axis=0)
    print_table(["An exact copy", "r = 0.99", "An independent column"], [[f"{each:.0%}" for each in shares]])


def noise_kept(strengths, seed):
    """The noise columns and the causes that are kept, and the AUC on fresh rows."""
    rng, n_rows = np.random.default_rng(seed), 8000
    makers = (
        lambda: rng.normal(size=n_rows),
        lambda: rng.random(n_rows) < 0.3,
        lambda: rng.integers(5, size=n_rows),
        lambda: pd.Categorical(rng.integers(8, size=n_rows)),
        lambda: rng.lognormal(size=n_rows),
        lambda: pd.Categorical(rng.integers(60, size=n_rows)),
    )
    X = pd.DataFrame(rng.normal(size=(n_rows, 5))).add_prefix("cause")
    y = X @ np.array(strengths) > rng.logistic(size=n_rows)
    X = X.assign(**{f"noise{number}": makers[number % 6]() for number in range(30)})
    selector = FeatureSearch(validate="auto", n_jobs=1, random_state=seed).fit(X[:3000], y[:3000])
    auc = get_scorer("roc_auc")(selector.model_, X[3000:], y[3000:])
    return selector.support_[5:].sum(), selector.support_[:5].sum(), auc


def noise(_):
    rows = []
    for strengths in ([1] * 5, [1.5, 1.2, 0.9, 0.6, 0.3], [0.5] * 5):
        kept, causes, auc = over_tables(noise_kept, TABLES // 2, strengths).mean(axis=0)
        rows.append([strengths, f"{kept:.2f}", f"{causes:.2f}", f"{auc:.4f}"])
    print_table(["The causes' strengths", "Noise kept", "Causes kept", "AUC"], rows)


def jaccard(first, second):
    """Between two lists of groups, in which those that share a column count as one."""
    shared = min(
        sum(any(own & other for other in b) for own in a) for a, b in [(first, second), (second, first)]
    )
    return shared / max(1, len(first) + len(second) - shared)


def core_and_subset(name, seed):
    X, y = data_set(name)
    selector = FeatureSearch(validate="auto", n_jobs=1, random_state=seed).fit(X, y)
    core = [set(group["columns"]) for group in selector.explain(X, y).attrs["stable_core"]]
    return core, [{column} for column in selector.result_["selected"]]


def stability(_):
    rows = []
    for name in ("prostate", "colon"):
        by_seed = Parallel(-1)(delayed(core_and_subset)(name, seed) for seed in range(6))
        rows.append([name])
        for own in zip(*by_seed, strict=True):
            agreement = np.mean([jaccard(*pair) for pair in combinations(own, 2)])
            rows[-1].append(f"{agreement:.2f}, {min(map(len, own))} to {max(map(len, own))}")
    print_table(["Set", "The cores: Jaccard, size", "The subsets"], rows)


def cost(folder):
    rows, ratios = [], []
    run_fsframe(folder, "search", table_path("sonar"))
    for name in ("spambase", "madelon", "sylva", "musk", "sonar", "colon"):
        result, searching, _ = run_fsframe(folder, "search", table_path(name))
        explaining = run_fsframe(folder, "explain", result["run_dir"])[1]
        ratios.append(explaining / searching)
        rows.append([name, f"{searching:.1f}", f"{explaining:.0f} ({ratios[-1]:.0f}×)"])
    print_table(["Set", "Search", "Explain"], [*rows, ["Mean", "", f"{geometric_mean(ratios):.0f}×"]])


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=fsframe.DataWarning):
        run_parts(relevance, boruta, stand_ins, noise, stability, cost)
