import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from fsframe.evaluation.metrics import METRICS
from fsframe.evaluation.targets import Targets
from fsframe.model.calibration import FLOOR, Calibration, choose_threshold

RNG = np.random.default_rng(0)


def drawn(truth, weights=None):
    """Labels that follow these probabilities."""
    labels = (RNG.random((len(truth), 1)) > truth.cumsum(axis=1)).sum(axis=1)
    weights = np.ones(len(labels)) if weights is None else weights
    return Targets(labels, weights, np.arange(len(labels)), np.arange(truth.shape[1]))


def test_two_classes_get_a_logistic_regression_on_the_log_odds():
    scores = RNG.dirichlet([2, 2], 5000)
    targets = drawn(softmax(2 * np.log(scores) + [2, 0], axis=1), weights=RNG.random(5000) + 0.5)
    odds = np.diff(np.log(scores + FLOOR))
    peer = LogisticRegression(C=1e6).fit(odds, targets.labels, targets.weights)
    assert Calibration.learn(scores, targets)(scores) == pytest.approx(peer.predict_proba(odds), abs=0.01)


def test_several_classes_get_back_the_planted_probabilities():
    scores = RNG.dirichlet([2, 2, 2], 20_000)
    truth = softmax(1.5 * np.log(scores) + [1, 0, -1], axis=1)
    assert Calibration.learn(scores, drawn(truth))(scores) == pytest.approx(truth, abs=0.03)


def test_a_flawless_model_stops_short_of_certainty_and_a_backward_one_keeps_its_order():
    scores = np.eye(2)[np.arange(40) % 2]
    assert Calibration.learn(scores, drawn(scores))(scores).max() == pytest.approx(21 / 22, abs=1e-4)
    assert Calibration.learn(scores, drawn(scores[:, ::-1])).slope > 0


def test_a_flawless_model_of_many_classes_gets_platts_targets():
    scores = np.eye(100)[np.arange(2000) % 100]
    assert Calibration.learn(scores, drawn(scores))(scores).max() == pytest.approx(21 / 22, abs=1e-4)


def test_the_threshold_is_about_the_best_that_brute_force_finds():
    scores = RNG.dirichlet([4, 1], 600)
    calibration = Calibration.learn(scores, targets := drawn(scores))
    probabilities = calibration(scores)[:, 1]
    best = max(f1_score(targets.labels, probabilities > each) for each in probabilities[::3])
    threshold = choose_threshold(calibration, scores, targets, METRICS["f1"])
    assert f1_score(targets.labels, probabilities > threshold) > best - 0.01
