"""Write the archive of runs that a release stores, on generated data. Run it with that release installed:

    python tests/releases/write_runs.py tests/releases/0.1.0.tar.xz

Beside each run lies what the release printed and predicted for it. In the archive, `$PROJECT` stands for the
folder that held the runs.
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import fsframe

PLACEHOLDER = "$PROJECT"
SMALL_FOREST = {"params": {"rf_us.trees": 5}}
SEARCHES = {
    "rf_us": ("spam.csv", SMALL_FOREST),
    "rf": ("prices.csv", {"evaluator": "rf", "params": {"rf.trees": 5}}),
    "svm": ("kinds.csv", {"evaluator": "svm"}),
    "nbsvm": ("spam.csv", {"evaluator": "nbsvm", "metric": "f1"}),
    "synthetic": ("spam.csv", {"evaluator": "synthetic"}),
    "sklearn": ("spam.csv", {"evaluator": "sklearn.linear_model:LogisticRegression"}),
    "text": ("mail.csv", {"text": "body", "evaluator": "nbsvm"}),
    "dates": ("dated.csv", {"include": ["opened"], **SMALL_FOREST}),
    "mostly_ones": ("ones.csv", SMALL_FOREST),
    "paper": ("spam.csv", {"preset": "paper", "params": {"rf_us.trees": 3}}),
}
UNFINISHED = {"interrupted": "rf_us", "interrupted_dates": "dates", "interrupted_rf": "rf"}


def write_tables(n_rows=160):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 8)).round(3)).add_prefix("x")
    frame["colour"] = rng.choice(["red", "green", "blue"], n_rows)
    signal = frame.x0 + frame.x1 + rng.normal(size=n_rows)
    spam = frame.assign(label=np.where(signal > 0.8, "spam", "ham"))
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 20, n_rows), "D")
    words = [
        " ".join(f"w{n}" for n in rng.integers(40, size=6)) + " prize" * int(each > 1) for each in signal
    ]
    tables = {
        "spam": spam,
        "prices": frame.assign(price=np.exp(signal / 2).round(3)),
        "kinds": frame.assign(label=pd.cut(signal, [-9, -1, 1, 9], labels=["low", "middle", "high"])),
        "mail": pd.DataFrame({"body": words, "label": spam.label}),
        "dated": spam.assign(opened=days.astype(str)),
        "ones": frame.assign(label=(signal > -0.8) * 1),
    }
    for name, table in tables.items():
        table.to_csv(f"data/{name}.csv", index=False)


def search(name, data, options):
    options = {"budget": 20, "validate": "auto" if name == "synthetic" else "holdout"} | options
    result = fsframe.run_search(f"data/{data}", out=f"runs/{name}", progress=False, **options)
    if result["model_stored"]:
        fsframe.predict_file(f"runs/{name}", f"data/{data}", f"expected/{name}.csv")
        model = fsframe.load_model(f"runs/{name}")
        if model.classes:
            probabilities = model.predict_proba(pd.read_csv(f"data/{data}"))
            expected = {"classes": model.classes, "probabilities": probabilities.tolist()}
            Path(f"expected/{name}.json").write_text(json.dumps(expected))


def interrupt(name, data, options):
    """As Ctrl-C would, after 12 evaluations."""
    from fsframe.search.gate import Gate

    count = Gate.count_evaluation

    def count_then_stop(gate):
        count(gate)
        if gate.search.evaluations == 12:
            raise KeyboardInterrupt

    Gate.count_evaluation = count_then_stop
    try:
        search(name, data, options)
    except fsframe.Interrupted:
        Gate.count_evaluation = count


def write_runs():
    for folder in ("data", "runs", "expected"):
        Path(folder).mkdir()
    write_tables()
    for name, arguments in SEARCHES.items():
        search(name, *arguments)
    for name, like in UNFINISHED.items():
        interrupt(name, *SEARCHES[like])
    spam = pd.read_csv("data/spam.csv")
    fsframe.FeatureSearch(budget=20, out="runs/selector", **SMALL_FOREST).fit(spam.iloc[:, :-1], spam.label)
    brief = {"budget": 8, "progress": False, **SMALL_FOREST}
    fsframe.compare("data/spam.csv", "data/ones.csv", algo="random", repeats=2, out="runs/compare", **brief)
    fsframe.tune("data/spam.csv", trials=2, out="runs/tune", **brief)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    archive, project = Path(sys.argv[1]).resolve(), Path(tempfile.mkdtemp()).resolve()
    os.chdir(project)
    write_runs()
    for file in project.glob("runs/*/*"):
        if file.suffix in (".json", ".toml", ".html"):
            file.write_text(file.read_text("utf-8").replace(str(project), PLACEHOLDER), "utf-8")
        assert bytes(project) not in file.read_bytes(), file
    with tarfile.open(archive, "w:xz") as packed:
        for folder in ("data", "runs", "expected"):
            packed.add(folder, filter=anonymous)
    shutil.rmtree(project)
