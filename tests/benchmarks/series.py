"""`tune` beside a full grid, how often `compare` tells copies apart, and the report of a long search."""

import contextlib
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

import fsframe
from harness import load, print_table, table_path, timed

sys.path.append(str(Path(__file__).parents[1]))
from support import planted

POOR = {"svm.C": 0.01, "svm.gamma": 10.0}
GRID = [
    {"svm.C": c, "svm.gamma": gamma} for c, gamma in product(np.logspace(-2, 3, 11), np.logspace(-4, 0, 9))
]
SEEDS = {"musk": range(3), "spambase": range(1)}
SIMULATIONS = 60


def cross_validated(X, y, params):
    every = np.ones(X.shape[1])
    own = {name: params[name] for name in POOR}
    return np.mean(
        [
            fsframe.score_subsets(X, y, every, evaluator="svm", params=own, random_state=seed)
            for seed in (7, 8)
        ]
    )


def tuning():
    rows = []
    for name, seeds in SEEDS.items():
        X, y = load(name)
        best = max(cross_validated(X, y, params) for params in GRID)
        for seed in seeds:
            options = {"evaluator": "svm", "params": POOR, "ranges": dict.fromkeys(POOR), "seed": seed}
            result = fsframe.tune(table_path(name), progress=False, **options).attrs
            found, validation = result["best_params"], result["validation"]
            scores = validation["defaults"], validation["tuned"], cross_validated(X, y, found), best
            rows.append(
                [
                    name,
                    seed,
                    *(f"{found[key]:.3g}" for key in POOR),
                    *(f"{each:.4f}" for each in scores),
                    f"{result['seconds']:.0f}",
                ]
            )
    print_table(
        ["Set", "Seed", "C", "gamma", "Start, unseen", "Tuned, unseen", "Tuned", "Grid", "Seconds"], rows
    )


def copies():
    options = {
        "algo": "ga,ga",
        "evaluator": "svm",
        "guide": "none",
        "budget": 45,
        "jobs": 1,
        "progress": False,
    }
    results = [
        fsframe.compare(planted(160, 20, 0.6, seed=seed), seed=seed, **options).attrs
        for seed in range(SIMULATIONS)
    ]
    pairs = [pair for each in results for pair in each["datasets"][0]["differences"]]
    own = [pair for pair in pairs if {pair["better"], pair["worse"]} == {"ga", "ga (2)"}]
    counts = sum(pair["lead"] > 0 for pair in own), sum(pair["real"] for pair in own)
    print_table(["Comparisons", "Copies differ", "Called real"], [[len(own), *counts]])


def report():
    result = fsframe.run_search(
        planted(100, 200), evaluator="synthetic", algo="ga", budget=100_000, progress=False
    )
    seconds, size = (
        timed(fsframe.report, result["run_dir"])[1],
        Path(result["run_dir"], "report.html").stat().st_size,
    )
    print(f"{result['evaluations']:,} evaluations: {size / 1000:.0f} kB, rebuilt in {seconds:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for part in (tuning, copies, report):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
