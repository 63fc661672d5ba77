"""How often the 95% interval holds the truth, how often noise is called a finding, and what the checks cost.

The data is simulated, so the truth is known: the final model's AUC on fresh rows, patients and days.
"""

import time
import warnings
from contextlib import ExitStack
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.metrics import roc_auc_score

import fsframe
from fsframe.data import sources
from fsframe.data.checks import screening
from fsframe.studies import search
from fsframe.validation import baselines
from harness import print_table, run_parts, table_path, timed

REPEATS = 100
FRESH_ROWS = 20_000
PUBLIC = ("sonar", "glass", "colon", "spambase", "splice", "madelon", "sylva", "abalone")
CHECKS = (
    (sources, "checked"),
    (screening, "grouped"),
    (search, "quick_rule"),
    (baselines.BaselinePredictor, "_forward"),
)


def independent(rng, n_rows, is_fresh=False, share=0.1, shift=0.0):
    """Three of the 30 columns are shifted for the positive class."""
    labels = (rng.random(n_rows) < share) * 1
    values = rng.normal(size=(n_rows, 30))
    values[:, :3] += shift * labels[:, None]
    return pd.DataFrame(values).add_prefix("x").assign(label=labels)


def oversampled(rng, n_rows, is_fresh=False, shift=0.0):
    frame = independent(rng, n_rows, shift=shift)
    copies = frame.query("label == 1").sample(
        0 if is_fresh else int(0.8 * n_rows), replace=True, random_state=0
    )
    return pd.concat([frame, copies]).assign(loaded=lambda each: rng.random(len(each)))


def entities(rng, n_rows, is_fresh=False, shift=0.0):
    """Eight like visits of each patient."""
    visits = independent(rng, n_rows // 8, share=0.4, shift=shift).iloc[np.arange(n_rows) // 8]
    visits.iloc[:, :30] += rng.normal(scale=0.3, size=(n_rows, 30))
    return visits.assign(patient_id=visits.index)


def memorable_days(rng, n_rows, is_fresh=False):
    """Each of 100 days has a base rate of its own."""
    days = rng.integers(100, size=n_rows)
    opened = pd.Timestamp("2025" if is_fresh else "2024") + pd.to_timedelta(days, "D")
    return independent(rng, n_rows).assign(
        opened=opened, label=(rng.random(n_rows) < rng.beta(1, 2, 100)[days]) * 1
    )


def series(rng, n_rows, is_fresh=False, memory=0.98):
    """Unrelated AR(1) series."""
    values = lfilter([1], [1, -memory], rng.normal(size=(n_rows + 300, 11)), axis=0)[300:]
    labels = (values[:, 10] > np.median(values[:, 10])) * 1
    return pd.DataFrame(values[:, :10]).add_prefix("x").assign(t=np.arange(n_rows), label=labels)


def drifting(rng, n_rows, is_fresh=False):
    rates = 0.5 if is_fresh else np.linspace(0.02, 0.7, n_rows)
    return independent(rng, n_rows).assign(t=np.arange(n_rows), label=(rng.random(n_rows) < rates) * 1)


CASES = {  # How to draw the rows, their number, and the search's options.
    "noise, 150 rows": (partial(independent, share=0.4), 150, {}),
    "signal, 150 rows": (partial(independent, share=0.4, shift=0.8), 150, {}),
    "noise, 9 : 1": (independent, 2000, {}),
    "signal, 9 : 1": (partial(independent, shift=0.8), 2000, {}),
    "noise, oversampled": (oversampled, 2000, {}),
    "signal, oversampled": (partial(oversampled, shift=0.8), 2000, {}),
    "noise, patients": (entities, 2000, {}),
    "signal, patients": (partial(entities, shift=0.8), 2000, {}),
    "noise, memorable days": (memorable_days, 2000, {}),
    "noise, AR(0.98), ordered": (series, 2000, {"order_by": "t"}),
    "noise, independent, ordered": (partial(series, memory=0), 2000, {"order_by": "t"}),
    "noise, drifting, ordered": (drifting, 2000, {"order_by": "t", "evaluator": "rf", "validate": "nested"}),
}


def trial(seed, draw, n_rows, options):
    rng = np.random.default_rng(seed)
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        own = {"budget": 20, "seed": seed, "jobs": 1, "out": folder, "progress": False}
        result, fresh = fsframe.run_search(draw(rng, n_rows), **own, **options), draw(rng, FRESH_ROWS, True)
        truth = roc_auc_score(fresh["label"], fsframe.load_model(folder).predict_proba(fresh, n_jobs=1)[:, 1])
    validation = result["validation"]
    lead = "forward" if result["verdict"].startswith("Forward") else "selected"
    low, high = validation["intervals"][lead]
    is_finding = validation["beats_chance"] and lead == "selected"
    return validation["method"], [truth, validation[lead], high - low, low <= truth <= high, is_finding]


def coverage(_):
    rows = []
    for title, case in CASES.items():
        with Pool() as pool:
            methods, figures = zip(
                *pool.starmap(trial, [(seed, *case) for seed in range(REPEATS)]), strict=True
            )
        means = np.mean(figures, axis=0)
        rows.append(
            [
                title,
                methods[0],
                *(f"{each:.3f}" for each in means[:3]),
                *(f"{each:.0%}" for each in means[3:]),
            ]
        )
    print_table(
        ["Data", "Method", "True AUC", "Reported", "Width", "Interval holds", "Called a finding"], rows
    )


def cost(folder):
    spent = []

    def timing(check):
        def timed_check(*arguments):
            started, answer = time.perf_counter(), check(*arguments)
            spent.append(time.perf_counter() - started)
            return answer

        return timed_check

    rows = []
    with ExitStack() as stack:
        for owner, name in CHECKS:
            stack.enter_context(patch.object(owner, name, timing(getattr(owner, name))))
        for number, name in enumerate(["iris", *PUBLIC]):  # The first only loads the kernels.
            spent.clear()
            _, seconds = timed(fsframe.run_search, table_path(name), out=Path(folder, name), progress=False)
            rows += [[name, f"{seconds:.1f}", f"{sum(spent) / (seconds - sum(spent)):.1%}"]] if number else []
    print_table(["Set", "Seconds", "Added by the checks"], rows)


if __name__ == "__main__":
    run_parts(coverage, cost)
