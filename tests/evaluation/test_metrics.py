from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from fsframe.evaluation import targets
from fsframe.evaluation.metrics import METRICS


def reference(name, labels, probabilities, weights):
    n_classes = probabilities.shape[1]
    function = partial(
        getattr(metrics, name, None) or getattr(metrics, f"{name}_score"), sample_weight=weights
    )
    if name in ("roc_auc", "average_precision"):
        return np.mean([function(labels == c, probabilities[:, c]) for c in range(n_classes == 2, n_classes)])
    if name in ("f1", "precision", "recall"):
        function = partial(function, average="binary" if n_classes == 2 else "macro", zero_division=0)
    return function(labels, probabilities.argmax(axis=1))


@pytest.mark.parametrize("name", [name for name in METRICS if METRICS[name].task == "classification"])
@given(seed=st.integers(0, 10**6), n_classes=st.integers(2, 4), n_rows=st.integers(4, 60))
def test_metrics_match_scikit_learn_with_ties_and_weights(name, seed, n_classes, n_rows):
    rng = np.random.default_rng(seed)
    labels = np.append(np.arange(n_classes).repeat(2), rng.integers(n_classes, size=n_rows))
    probabilities = rng.dirichlet(np.ones(n_classes), len(labels)).round(1)
    weights = rng.uniform(0.1, 3, len(labels))
    expected = reference(name, labels, probabilities, weights)
    rows = targets.Targets(labels, weights, np.arange(len(labels)), np.arange(n_classes))
    assert METRICS[name].score(rows, probabilities) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", [name for name in METRICS if METRICS[name].task == "regression"])
def test_errors_match_scikit_learn_even_far_from_zero(name):
    rng = np.random.default_rng(0)
    truth, weights = 1e9 + rng.normal(size=50), rng.uniform(0.1, 3, 50)
    predicted = truth + rng.normal(size=50)
    function = getattr(metrics, name.removeprefix("neg_"), metrics.r2_score)
    expected = function(truth, predicted, sample_weight=weights) * (1 if name == "r2" else -1)
    rows = targets.Targets(truth, weights, np.arange(50), np.zeros(0))
    assert METRICS[name].score(rows, predicted[:, None]) == pytest.approx(expected)


@pytest.mark.parametrize("copies", [1, 10])
def test_the_bootstrap_gives_the_binomial_error_however_often_a_unit_is_repeated(copies):
    labels = np.repeat(np.arange(400) % 2, copies)
    is_right = np.repeat(np.arange(400) < 320, copies)
    rows = targets.Targets(labels, np.ones(len(labels)), np.repeat(np.arange(400), copies), np.arange(2))
    accuracy = METRICS["accuracy"].measure(rows, np.eye(2)[np.where(is_right, labels, 1 - labels)])
    assert rows.resample([accuracy], 2000, 0).std() == pytest.approx(np.sqrt(0.8 * 0.2 / 400), rel=0.05)
