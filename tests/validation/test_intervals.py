import numpy as np
import pytest

from fsframe.evaluation import targets
from fsframe.evaluation.metrics import METRICS
from fsframe.validation.intervals import Intervals

ROWS = np.arange(240)
CASES = {  # Labels, units, and the spread of the weights' logarithm.
    "two classes": (ROWS % 2, ROWS, 0),
    "three positives": ((ROWS < 3).astype(int), ROWS, 0),
    "classes of two rows": (np.where(ROWS < 8, ROWS // 2 + 2, ROWS % 2), ROWS, 0),
    "a majority of two groups": ((ROWS < 40).astype(int), np.where(ROWS < 40, ROWS + 2, ROWS % 2), 0),
    "very unequal weights": (ROWS % 2, ROWS, 2),
}


def auc_interval(rows, probabilities):
    auc = METRICS["roc_auc"].measure(rows, probabilities)
    series = np.append(auc(rows.weights), rows.resample([auc], 150, 0))
    return Intervals.for_metric(METRICS["roc_auc"], rows, shared_rows=False).of_score(series)


@pytest.mark.parametrize("case", CASES)
def test_on_noise_the_interval_holds_one_half_about_as_often_as_it_claims(case):
    labels, units, spread = CASES[case]
    rng, held = np.random.default_rng(0), []
    for _ in range(150):
        rows = targets.Targets(labels, rng.lognormal(0, spread, len(labels)), units, np.unique(labels))
        _, low, high = auc_interval(rows, rng.random((units.max() + 1, labels.max() + 1))[units])
        held.append(low <= 0.5 <= high)
    assert 0.9 <= np.mean(held) < 1


def test_a_flawless_score_is_surer_with_more_rows_but_never_certain():
    def lower_bound(n_rows):
        labels = np.arange(n_rows) % 2
        return auc_interval(
            targets.Targets(labels, np.ones(n_rows), np.arange(n_rows), np.arange(2)), np.eye(2)[labels]
        ).low

    assert 0.5 < lower_bound(12) < 0.9 < lower_bound(100) < lower_bound(1000) < 1
