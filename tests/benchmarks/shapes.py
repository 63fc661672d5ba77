"""Default searches on awkward shapes of simulated data, from file to report, and `predict` on the same file.

Arguments such as `wide --algo=aco --evaluator=svm` name the shapes, and options to try one at a time.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.datasets import dump_svmlight_file

from harness import print_table, run_measured

CAUSES = 10
SHAPES = {  # Rows, columns, and the classes' odds.
    "tiny": (100, 10, [1, 1]),
    "wide": (200, 50_000, [1, 1]),
    "tall": (1_000_000, 50, [4, 1]),
    "sparse": (100_000, 200_000, [4, 1]),
    "rare": (100_000, 50, [500, 1]),
    "classes": (10_000, 50, [1] * 20),
}


def write(shape, folder):
    """Each class shifts the first ten columns. Sparse rows hold 60 words, a few of them their class's own."""
    n_rows, n_columns, odds = SHAPES[shape]
    rng = np.random.default_rng(0)
    labels = rng.choice(len(odds), n_rows, p=np.divide(odds, sum(odds)))
    if shape == "sparse":
        words = (n_columns ** rng.random((n_rows, 60))).astype(np.int32)
        words[:, :2] = np.where(
            rng.random((n_rows, 2)) < 0.6,
            1000 + 50 * labels[:, None] + rng.integers(50, size=(n_rows, 2)),
            words[:, :2],
        )
        counts = csr_array(
            (np.ones(words.size), (np.arange(n_rows, dtype=np.int32).repeat(60), words.ravel()))
        )
        dump_svmlight_file(counts, labels, str(path := Path(folder, "sparse.libsvm")))
        return path
    values = rng.normal(size=(n_rows, n_columns))
    values[:, :CAUSES] += rng.normal(scale=0.6, size=(len(odds), CAUSES))[labels]
    frame = pl.from_numpy(values).with_columns(label=labels)
    frame.write_csv(path := Path(folder, f"{shape}.csv"), float_precision=4)
    return path


def measure(path, option, folder):
    fsframe = [sys.executable, "-m", "fsframe"]
    output, seconds, megabytes = run_measured([*fsframe, "search", path, option, "--json"], folder)
    result = json.loads(output)
    predicting = run_measured([*fsframe, "predict", result["run_dir"], path, "--out=out.csv"], folder)[1]
    scores = (f"{result['validation'][key]:.3f}" for key in ("selected", "all_features"))
    return [
        f"{seconds:.0f}",
        f"{megabytes:.0f}",
        result["total_evaluations"],
        result["size"],
        *scores,
        f"{predicting:.1f}",
    ]


if __name__ == "__main__":
    options = [each for each in sys.argv[1:] if each.startswith("--")] or [
        f"--evaluator={name}" for name in ("rf_us", "nbsvm")
    ]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in [each for each in SHAPES if each in sys.argv] or SHAPES:
            file = write(name, scratch)
            rows += [[name, option.partition("=")[2], *measure(file, option, scratch)] for option in options]
    print_table(
        ["Shape", "With", "Seconds", "Peak MB", "Evaluations", "Columns", "AUC", "All features", "Predict"],
        rows,
    )
