"""What `fsframe search FILE` finds with no options, and its time and peak memory, over several seeds.

The peer reads the same file with pandas and cross-validates one scikit-learn forest on all columns,
on all cores: the cost of a single evaluation without fsframe.
"""

import sys

import numpy as np
import pandas as pd

from harness import print_table, run_fsframe, run_measured, run_parts, table_path

SEEDS = range(5)
PEER = """
import sys, pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
frame = pd.read_csv(sys.argv[1])
labels = frame.pop("class")
cross_val_score(RandomForestClassifier(n_jobs=-1), frame, labels, scoring="roc_auc")
"""


def shuffled_copy(name, seed, folder):
    frame = pd.read_csv(table_path(name))
    frame["class"] = np.random.default_rng(seed).permutation(frame["class"])
    frame.to_csv(folder / f"{name}-shuffled-{seed}.csv", index=False)
    return folder / f"{name}-shuffled-{seed}.csv"


def span(values, digits):
    return f"{np.mean(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def measure(title, paths, folder):
    runs = [
        run_fsframe(folder, "search", path, f"--seed={seed}") for seed, path in zip(SEEDS, paths, strict=True)
    ]
    _, peer_seconds, peer_megabytes = run_measured([sys.executable, "-c", PEER, paths[0]], folder)
    results = [run[0] for run in runs]
    seconds, megabytes = np.median([run[1] for run in runs]), max(run[2] for run in runs)
    return [
        title,
        span([len(result["selected"]) for result in results], 0),
        span([result["validation"]["selected"] for result in results], 4),
        span([result["validation"]["gain_over_all"] for result in results], 4),
        sum(result["verdict"].startswith("Nothing was found") for result in results),
        f"{seconds:.1f} ({seconds / peer_seconds:.1f}×)",
        f"{megabytes:.0f} ({megabytes / peer_megabytes:.1f}×)",
    ]


def main(folder):
    rows = [
        measure(name, [table_path(name)] * len(SEEDS), folder) for name in ("madelon", "sylva", "spambase")
    ]
    for name in ("madelon", "sylva", "sonar"):
        rows.append(
            measure(f"{name}, shuffled", [shuffled_copy(name, seed, folder) for seed in SEEDS], folder)
        )
    print_table(
        ["Set", "Columns", "Unseen AUC", "Less all features", "Nothing found", "Seconds", "Peak MB"], rows
    )


if __name__ == "__main__":
    run_parts(main)
