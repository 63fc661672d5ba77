"""Whole searches beside other selectors, on all cores, with the same model, folds and 75% of the rows.

Our time is the whole command, with start-up, reading, validation and the final model. A peer's is its `fit`
alone. sklearn-genetic-opt would run for hours in all, so its first evaluations are timed, and scaled.
"""

import math
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from boruta import BorutaPy
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.metrics import get_scorer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn_genetic import GAFeatureSelectionCV

import fsframe
import peers
from fsframe.evaluation.folds import make_folds
from fsframe_plugins.estimators import SVMClassifier, UndersampledForestClassifier
from fsframe_plugins.evaluators.forest.evaluator import SEARCH_TREES
from fsframe_plugins.evaluators.forest.training import balanced_parts, light_growth
from harness import geometric_mean, load, print_table, run_fsframe, run_parts, table_path, timed

SETS = ("sylva", "spambase", "madelon", "musk")
EVALUATIONS = 1000
PATIENCE = 3  # RFECV and Boruta are stopped at so many times our time.
GENERATIONS = 20  # Of the paper's 500.


class PeerForests(ClassifierMixin, BaseEstimator):
    """What `rf_us` trains in a search, of another library's forests."""

    def __init__(self, is_intel=False, is_light=True):
        self.is_intel = is_intel
        self.is_light = is_light

    def fit(self, X, y):
        forest = RandomForestClassifier
        if self.is_intel:
            from sklearnex.ensemble import RandomForestClassifier as forest
        self.classes_, parts = np.unique(y), balanced_parts(y)
        trees = math.ceil(SEARCH_TREES / len(parts))
        options = {"random_state": 0, "n_jobs": 1}
        if self.is_light:
            draws, least_split = light_growth(y[parts[0]], len(y))
            options |= {"max_samples": draws / len(parts[0]), "min_samples_split": least_split}
        self.forests_ = [forest(trees, **options).fit(X[part], y[part]) for part in parts]
        return self

    def predict_proba(self, X):
        return np.mean([forest.predict_proba(X) for forest in self.forests_], axis=0)

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


def split(name):
    X, y = load(name)
    return train_test_split(X, y, stratify=y, random_state=0)


def ours(name, folder, *options):
    """The seconds, as the median of three runs if they are short, and the columns."""
    train, test, known, truth = split(name)
    for file, X, y in (("train.csv", train, known), ("test.csv", test, truth)):
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(
            Path(folder, file), index=False, float_format="%.10g"
        )
    command = folder, "search", "train.csv", "--test=test.csv", *options
    runs = [run_fsframe(*command)]
    runs += [run_fsframe(*command) for _ in range(2 * (runs[0][1] < 15))]
    return np.median([each[1] for each in runs]), [int(name[1:]) for name in runs[0][0]["selected"]]


def genetic_seconds(model, X, y):
    folds = make_folds(fsframe.read_data(pd.DataFrame(X).assign(label=y)), 5, 0)
    for size in (2, 7):  # The first starts its processes.
        selector = GAFeatureSelectionCV(
            model, cv=folds, scoring="roc_auc", population_size=size, generations=1, n_jobs=-1, verbose=False
        )
        seconds = timed(selector.fit, X, y)[1]
    # Its last fit, on all rows, is counted as one more evaluation.
    return seconds / (len(selector.fitness_cache) + 1) * EVALUATIONS


def searches(folder, evaluator, models, judge):
    rows, ratios = [], []
    for name in SETS:
        train, test, known, truth = split(name)
        seconds, columns = ours(name, folder, f"--budget={EVALUATIONS}", f"--evaluator={evaluator}")
        theirs = [genetic_seconds(model, train, known) for model in models.values()]
        ratios.append(np.array(theirs) / seconds)
        scores = []
        for each in [columns, peers.genetic(train, known, 0)] if evaluator == "rf_us" else [columns]:
            auc = get_scorer("roc_auc")(judge.fit(train[:, each], known), test[:, each], truth)
            scores.append(f"{auc:.4f} / {len(each)}")
        rows.append(
            [name, f"{seconds:.1f}", *(f"{each:.0f} ({each / seconds:.0f}×)" for each in theirs), *scores]
        )
    rows.append(["mean", "", *(f"{geometric_mean(each):.0f}×" for each in np.transpose(ratios))])
    print_table(["Set", "Seconds", *models, "AUC / columns", *["The peer's"] * (evaluator == "rf_us")], rows)


def forest(folder):
    models = {"scikit-learn": PeerForests(), "intelex": PeerForests(is_intel=True)}
    models["scikit-learn's default trees"] = PeerForests(is_light=False)
    searches(folder, "rf_us", models, UndersampledForestClassifier(random_state=0))


def svm(folder):
    searches(
        folder, "svm", {"SVC": make_pipeline(StandardScaler(), SVC(class_weight="balanced"))}, SVMClassifier()
    )


def fit_peer(peer, name):
    X, _, y, _ = split(name)
    selectors = {
        "RFECV": RFECV(RandomForestClassifier(), step=max(1, X.shape[1] // 50), scoring="roc_auc", n_jobs=-1),
        "Boruta": BorutaPy(RandomForestClassifier(n_jobs=-1, max_depth=5), n_estimators="auto"),
    }
    print(flush=True)
    selectors[peer].fit(X, y)


def defaults(folder):
    rows = []
    for name in SETS:
        seconds = ours(name, folder)[0]
        rows.append([name, f"{seconds:.1f}"])
        for peer in ("RFECV", "Boruta"):
            process = subprocess.Popen(
                [sys.executable, __file__, peer, name], stdout=subprocess.PIPE, start_new_session=True
            )
            process.stdout.readline()
            try:
                rows[-1].append(f"{timed(process.wait, PATIENCE * seconds)[1]:.1f}")
                assert process.returncode == 0
            except subprocess.TimeoutExpired:
                rows[-1].append(f"over {PATIENCE * seconds:.0f}")
                os.killpg(process.pid, signal.SIGKILL)
    print_table(["Set", "Seconds", "RFECV", "Boruta"], rows)


def paper(folder):
    options = {
        "preset": "paper",
        "params": {"search.generations": GENERATIONS},
        "validate": "none",
        "progress": False,
    }
    result = fsframe.run_search(table_path("sylva"), out=Path(folder, "paper"), **options)
    minutes = result["seconds"] / GENERATIONS * 500 / 60
    print(f"{result['evaluations']:,} in {result['seconds']:.0f} s: {minutes:.0f} minutes in all")


if __name__ == "__main__":
    if len(sys.argv) == 3 and sys.argv[2] in SETS:
        fit_peer(*sys.argv[1:])
    run_parts(forest, svm, defaults, paper)
