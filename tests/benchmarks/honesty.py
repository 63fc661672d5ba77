"""How often the 95% interval holds the truth, and how often noise is called a finding.

The data is simulated, so the truth is known: the final model's AUC on 20,000 fresh rows.
"""

from multiprocessing import Pool

import numpy as np
from sklearn.metrics import roc_auc_score

from fsframe.data.sources import table_from_arrays
from fsframe.studies.settings import Plan, Settings
from fsframe.studies.study import Job
from harness import print_table

REPEATS = 200
CASES = {  # Rows, the share of positives, and the shift of the three useful columns.
    "noise, 150 rows": (150, 0.4, 0.0),
    "signal, 150 rows": (150, 0.4, 0.8),
    "noise, 2,000 rows, 9 : 1": (2000, 0.1, 0.0),
    "signal, 2,000 rows, 9 : 1": (2000, 0.1, 0.8),
}


def simulate(rng, n_rows, share, shift):
    y = (rng.random(n_rows) < share).astype(int)
    X = rng.normal(size=(n_rows, 30))
    X[:, :3] += shift * y[:, None]
    return X, y


def trial(seed, n_rows, share, shift):
    rng = np.random.default_rng(seed)
    table = table_from_arrays(*simulate(rng, n_rows, share, shift), 1, None, None)
    study = Job(table, Plan.resolve(Settings(budget=80, seed=seed, jobs=1))).run()
    X, y = simulate(rng, 20_000, share, shift)
    truth = roc_auc_score(y, study.model.predict_proba(X, n_jobs=1)[:, 1])
    value, low, high = study.validation.selected
    found = study.validation.selected_beats_chance
    return study.validation.method, [
        truth,
        value,
        study.selection.winner.search_score,
        low <= truth <= high,
        found,
    ]


def measure(title, case):
    with Pool() as pool:
        methods, figures = zip(*pool.starmap(trial, [(seed, *case) for seed in range(REPEATS)]), strict=True)
    means = np.mean(figures, axis=0)
    return [title, methods[0], *(f"{mean:.3f}" for mean in means[:3]), *(f"{mean:.0%}" for mean in means[3:])]


if __name__ == "__main__":
    header = ["Data", "Method", "True AUC", "Reported", "Search's own", "Interval holds", "Called a finding"]
    print_table(header, [measure(title, case) for title, case in CASES.items()])
