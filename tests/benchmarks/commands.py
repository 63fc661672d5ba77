"""What each command and strategy costs by itself on the awkward shapes, and what the first run compiles.

The model is five trees, or none, so that it hides nothing. `shapes.py` has the real ones.
"""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

import fsframe
from harness import print_table, run_fsframe, run_parts, timed
from simulated import SHAPES

ALGORITHMS = ("clonal", "ga", "sa", "aco", "nsga2", "random", "rfe", "sffs")
MODEL = {"evaluator": "rf", "params": {"rf.trees": 5}}
FLAGS = "--evaluator=rf", "--set=rf.trees=5"


def each_command(shape, folder):
    """Seconds from the command line and in Python, by command."""
    file, (X, y), run = shape.write(folder), shape.arrays(), Path(folder, "run")
    options, flags = MODEL | {"budget": 10, "progress": False}, (file, *FLAGS, "--budget=10")
    selector = fsframe.FeatureSearch(budget=10, validate="auto", **MODEL)
    pairs = {
        "score": (
            ("score", file, *FLAGS),
            lambda: fsframe.score_subsets(X, y, np.ones(X.shape[1], bool), **MODEL),
        ),
        "search": (("search", *flags, f"--out={run}"), lambda: selector.fit(X, y)),
        "resume": (("resume", run), lambda: fsframe.resume_search(run, progress=False)),
        "predict": (("predict", run, file, "--out=out.csv"), lambda: selector.model_.predict_proba(X)),
        "transform": (("transform", run, file, "--out=out.csv"), lambda: selector.transform(X)),
        "report": (("report", run), lambda: fsframe.report(run)),
        "compare": (
            ("compare", *flags, "--algo=clonal", "--repeats=2"),
            lambda: fsframe.compare(file, algo="clonal", repeats=2, out=Path(folder, "a"), **options),
        ),
        "tune": (
            ("tune", *flags, "--trials=2"),
            lambda: fsframe.tune(file, trials=2, out=Path(folder, "b"), **options),
        ),
    }
    return {
        name: f"{run_fsframe(folder, *arguments)[1]:.1f} / {timed(function)[1]:.1f}"
        for name, (arguments, function) in pairs.items()
    }


def commands(folder):
    each_command(SHAPES["tiny"], tempfile.mkdtemp(dir=folder))  # Compile and load everything first.
    columns = [each_command(shape, tempfile.mkdtemp(dir=folder)) for shape in SHAPES.values()]
    print_table(["Command", *SHAPES], [[name, *(each[name] for each in columns)] for name in columns[0]])


def strategies(folder):
    rows = []
    for name, shape in SHAPES.items():
        X, y = shape.arrays()
        seconds = [
            timed(fsframe.FeatureSearch(algo, "synthetic", budget=300).fit, X, y)[1] for algo in ALGORITHMS
        ]
        rows.append([name, *(f"{each:.1f}" for each in seconds)])
    print_table(["Shape", *ALGORITHMS], rows)


def compiling(folder):
    rows, file = [], SHAPES["tiny"].write(folder)
    for evaluator in ("rf_us", "svm", "nbsvm"):
        with patch.dict(os.environ, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)):
            turns = [run_fsframe(folder, "score", file, f"--evaluator={evaluator}")[1] for _ in range(2)]
        rows.append([evaluator, *(f"{each:.1f}" for each in turns)])
    print_table(["Evaluator", "First run", "Second"], rows)


if __name__ == "__main__":
    run_parts(commands, strategies, compiling)
