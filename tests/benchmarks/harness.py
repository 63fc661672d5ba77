"""What the benchmarks share: the data, a stopwatch and the printed table."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from fsframe import Workers
from fsframe.data.features import Features
from fsframe.data.sources import table_from_arrays
from fsframe.evaluation.folds import make_folds
from fsframe.evaluation.scorer import Scorer
from fsframe.search.constraints import Constraints
from fsframe.search.selection import Selector

PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def data_path(name):
    if "FSFRAME_DATA" not in os.environ:
        sys.exit("Set FSFRAME_DATA to the folder that holds tables/.")
    return Path(os.environ["FSFRAME_DATA"]) / name


def table_path(name):
    return data_path(f"tables/{name}.csv.gz")


def load(name):
    """The features, and 1 for the rarer class."""
    frame = pd.read_csv(table_path(name))
    labels = frame.pop("class")
    return frame.to_numpy(float), (labels == labels.value_counts().index[-1]).to_numpy(int)


def load_text(name):
    """Each document's word counts, and 1 for the rarer class."""
    from sklearn.feature_extraction.text import CountVectorizer

    frame = pd.read_csv(data_path(f"text/{name}.csv.gz"), keep_default_na=False)
    counts = CountVectorizer(token_pattern=r"\w+|[^\w\s]").fit_transform(frame["text"])
    return counts, (frame["class"] == frame["class"].value_counts().index[-1]).to_numpy(int)


def half_subsets(count, n_features):
    return np.random.default_rng(0).random((count, n_features)) < 0.5


def timed(function, *args, **options):
    """The result, and the seconds it took."""
    start = time.perf_counter()
    result = function(*args, **options)
    return result, time.perf_counter() - start


def geometric_mean(ratios):
    return float(np.exp(np.mean(np.log(ratios))))


def print_table(header, rows):
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(str, row))
    Console(width=160).print(table)


def run_measured(command, folder):
    """A command's output, seconds and peak megabytes."""
    # A child's peak starts at its parent's size, so a small process stands between.
    done, seconds = timed(
        subprocess.run, [sys.executable, "-c", PEAK, *command], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    output, _, peak = done.stdout.rstrip().rpartition("\n")
    return output, seconds, int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def run_fsframe(folder, *arguments):
    """A command's JSON, seconds and peak megabytes."""
    output, *costs = run_measured([sys.executable, "-m", "fsframe", *map(str, arguments), "--json"], folder)
    return json.loads(output), *costs


def run_parts(*parts):
    """Those that the command line names, or else all. Each gets a scratch folder."""
    for part in parts:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))


def search(X, y, plan, jobs=1):
    """One search on all the rows given, as `fsframe search --validate none` runs it."""
    data, settings = table_from_arrays(X, y, None, None, None).data, plan.settings
    nothing = np.zeros(data.n_features, bool)
    limits = Constraints.checked(Features.of(data.schema.names), nothing, None, settings.max_features)
    with Workers(jobs) as workers:
        folds, metric = make_folds(data, settings.folds, settings.seed), plan.scoring.metric_for(data)
        evaluator = plan.evaluator.for_search() if plan.search.guide == "auto" else plan.evaluator
        return Selector(Scorer(data, folds, evaluator, metric, settings.seed, workers), plan, limits).run()
