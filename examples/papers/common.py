"""What the four scripts share. Each takes the folder of data sets, and `--quick` for a small trial run."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

import fsframe

parser = argparse.ArgumentParser()
parser.add_argument("data", type=Path, help="the folder with tables/ and text/")
parser.add_argument("--quick", action="store_true", help="few rows, and one seed")
ARGUMENTS = parser.parse_args()
DATA, IS_QUICK = ARGUMENTS.data, ARGUMENTS.quick
SEEDS = range(1 if IS_QUICK else 3)


def table(name, folder="tables"):
    """The target is the last column."""
    frame = pd.read_csv(DATA / folder / f"{name}.csv.gz", keep_default_na=folder == "tables")
    return frame.sample(min(len(frame), 600), random_state=0) if IS_QUICK else frame


def columns(name):
    frame = table(name)
    return frame.iloc[:, :-1], frame.iloc[:, -1].astype(str)


def words(name, params=None):
    data = fsframe.read_data(table(name, "text")[["text", "class"]], text="text", params=params)
    return data.values.tocsr(), data.labels


def score(X, y, metric, **options):
    """Of all columns, cross-validated, as the mean over the seeds."""
    every = np.ones(X.shape[1], bool)
    return np.mean(
        [fsframe.score_subsets(X, y, every, scoring=metric, random_state=seed, **options) for seed in SEEDS]
    )


def timed(function, *arguments):
    """The result, and the seconds that the fastest of three calls took."""
    seconds = []
    for _ in range(3):
        start, result = time.perf_counter(), function(*arguments)
        seconds.append(time.perf_counter() - start)
    return result, min(seconds)


def show(header, rows):
    grid = Table(*header, box=box.MARKDOWN)
    for row in rows:
        grid.add_row(*map(str, row))
    Console(width=140).print(grid)
