"""What storing and resuming a run cost, how well Dask scales, and how fast a stored model predicts."""

import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import fsframe
from fsframe.commands import search
from fsframe.runs.folder import Run
from fsframe.runs.journal import JournalCache
from fsframe.validation import splits
from harness import load, print_table, run_fsframe, run_measured, table_path, timed

FSFRAME = sys.executable, "-m", "fsframe"
PEER = """
import joblib, pandas as pd
forest = joblib.load("forest.joblib")
rows = pd.read_csv("million.csv")[forest.feature_names_in_]
probability = forest.predict_proba(rows)[:, 1]
pd.DataFrame({"prediction": probability > 0.5, "probability": probability}).to_csv("peer.csv", index=False)
"""


def storing(folder):
    """The difference between two runs is smaller than their noise, so the storing calls are timed."""
    spent, depth = [], []

    def stopwatch(function):
        def call(*arguments, **options):
            depth.append(None)
            result, seconds = timed(function, *arguments, **options)
            depth.pop()
            spent.append(0 if depth else seconds)
            return result

        return call

    places = [(JournalCache, name) for name in ("find", "add", "flush")]
    places += [(Run, name) for name in ("create", "update", "save_result", "__exit__")]
    for owner, name in [*places, (search, "_store_model"), (splits, "digest_of")]:
        setattr(owner, name, stopwatch(getattr(owner, name)))
    _, seconds = timed(fsframe.run_search, table_path("spambase"), out=folder / "stored", progress=False)
    return [["Storing, as a share of a default search on spambase", f"{sum(spent) / seconds:.1%}"]]


def resuming(folder):
    first, slow, _ = run_fsframe(folder, "search", table_path("spambase"), "--budget=10000", "--out=long")
    again, fast, _ = run_fsframe(folder, "resume", "long")
    assert (again["selected"], again["evaluations"]) == (first["selected"], 10_000)
    return [["Resuming 10,000 evaluations on spambase", f"{fast:.1f} s of {slow:.0f} s, {fast / slow:.1%}"]]


def stopping(folder):
    rows = []
    for evaluator in ("rf_us", "svm", "sklearn.ensemble:RandomForestClassifier"):
        arguments = "search", table_path("sylva"), f"--evaluator={evaluator}", "--budget=9999"
        with subprocess.Popen(
            [*FSFRAME, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            time.sleep(8)
            process.send_signal(signal.SIGTERM)
            rows.append(
                [f"From SIGTERM to exit, {evaluator.rpartition(':')[2]}", f"{timed(process.wait)[1]:.2f} s"]
            )
    return rows


def scaling(folder):
    from distributed import Client, LocalCluster

    X, y = load("sylva")
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        runs = [
            [
                timed(fsframe.FeatureSearch(budget=1000, n_jobs=2, scheduler=each).fit, X, y)[1]
                for each in (None, client)
            ]
            for _ in range(4)
        ]
    local, remote = np.min(runs, axis=0)
    return [
        [
            "Two Dask workers against two threads, 1,000 evaluations on sylva",
            f"{local / remote:.0%} of the speed",
        ]
    ]


def predicting(folder):
    import joblib

    rows = []
    for name in ("spambase", "sylva"):
        run = run_fsframe(folder, "search", table_path(name), f"--out={name}")[0]["run_dir"]
        model, frame = fsframe.load_model(run), pd.read_csv(table_path(name))
        million = frame[model.columns].sample(1_000_000, replace=True, random_state=0)
        million.to_csv(folder / "million.csv", index=False)
        # Balanced samples of the size of a part give trees of the same size.
        counts = frame["class"].value_counts()
        balanced = frame.groupby("class").sample(counts.min(), random_state=0) if name == "sylva" else frame
        forest = RandomForestClassifier(500, n_jobs=-1, random_state=0).fit(
            balanced[model.columns], balanced["class"]
        )
        joblib.dump(forest, folder / "forest.joblib")
        in_memory = timed(forest.predict_proba, million)[1] / timed(model.predict_proba, million)[1]
        ours = run_fsframe(folder, "predict", run, "million.csv", "--out=ours.csv")[1]
        theirs = run_measured([sys.executable, "-c", PEER], folder)[1]
        rows.append(
            [
                f"A million rows of {name}",
                f"{in_memory:.1f}× in memory, {theirs / ours:.1f}× from file to file ({ours:.1f} s)",
            ]
        )
    return rows


if __name__ == "__main__":
    parts = [
        part
        for part in (scaling, resuming, stopping, predicting, storing)
        if part.__name__ in sys.argv or len(sys.argv) == 1
    ]
    with tempfile.TemporaryDirectory() as temporary:
        print_table(["What", "Result"], [row for part in parts for row in part(Path(temporary))])
