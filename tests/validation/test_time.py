import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline

import fsframe
from fsframe.evaluation.metrics import METRICS
from fsframe.evaluation.targets import Targets
from fsframe.validation.autocorrelation import correlation_time, in_time_blocks
from fsframe.validation.intervals import Intervals
from fsframe.validation.scores import bootstrapped
from support import planted

SMALL = "--budget=8", "--set=rf_us.trees=20", "--json"


def series(rng, memory, n_rows):
    return lfilter([1], [1, -memory], rng.normal(size=n_rows + 300))[300:]


@pytest.mark.parametrize(("spell", "validate"), [("%Y-%m-%d", "holdout"), ("%Y%m%d", "nested")])
def test_a_score_that_leans_on_a_date_is_led_by_the_forward_one(cli, csv, spell, validate):
    rng = np.random.default_rng(0)
    days = rng.integers(50, size=1600)
    frame = planted(1600, 2, shift=0).assign(
        date=(pd.Timestamp("2024") + pd.to_timedelta(days, "D")).strftime(spell),
        label=rng.random(1600) < rng.beta(0.5, 0.8, 50)[days],
    )
    result = cli("search", csv(frame), f"--validate={validate}", *SMALL).json
    assert result["validation"]["forward"] < 0.6 < 0.7 < result["validation"]["selected"]
    assert "--order-by date" in result["warnings"][0]
    assert result["verdict"].startswith('Forward in time by "date"')


def test_a_command_without_a_forward_check_warns_of_the_date(cli, csv):
    frame = planted(600, 2).assign(sent=pd.date_range("2020", periods=600))
    assert cli("score", csv(frame), "--json").json["warnings"] == []
    drifting = frame.assign(label=series(np.random.default_rng(0), 0.95, 600) > 0).sample(
        frac=1, random_state=0
    )
    assert "--order-by sent" in cli("score", csv(drifting), "--json").json["warnings"][0]


def test_a_date_does_not_swamp_a_linear_model():
    frame = planted(300, 3).assign(month=np.tile(["2024-01", "2024-02", "2024-03"], 100))
    labels = frame.pop("label")
    for model in (LogisticRegression(), make_pipeline(LogisticRegression())):
        assert fsframe.score_subsets(frame, labels, np.ones(4), evaluator=model) > 0.9


def test_groups_that_last_do_not_swallow_the_blocks():
    labels = (series(np.random.default_rng(0), 0.98, 500) > 0) * 1
    tested = Targets(labels, np.ones(500), np.arange(500) % 10, np.arange(2))
    assert in_time_blocks(tested, np.arange(500)).time_blocks.max() >= 4


def test_a_signal_that_holds_in_time_is_left_alone(cli, csv):
    frame = planted(1200, 4).assign(date=pd.date_range("2020", periods=1200))
    result = cli("search", csv(frame), "--include=date", *SMALL).json
    assert result["validation"]["forward"] > 0.9
    assert (result["warnings"], result["verdict"][:9]) == ([], "Use these")


class BaseRate:
    """It predicts the mean target of its training rows, whatever the columns."""

    tasks = ("classification", "regression")

    def prepare(self, data, folds, seed, workers):
        def predict(columns, fold):
            mean = np.full(len(folds[fold].test), data.labels[folds[fold].train].mean())
            return fsframe.Prediction(np.c_[1 - mean, mean] if data.classes else mean)

        return predict

    def fsframe_evaluators(self):
        return {"base_rate": BaseRate}


@pytest.mark.parametrize(
    ("scoring", "chance"), [("roc_auc", 0.5), ("balanced_accuracy", 0.5), ("mcc", 0), ("r2", 0)]
)
def test_a_drifting_base_rate_is_no_skill(scoring, chance):
    rng, drift = np.random.default_rng(0), np.linspace(0.2, 1.2, 1200)
    y = drift + rng.normal(size=1200) / 99 if scoring == "r2" else rng.random(1200) < drift
    options = {"evaluator": "base_rate", "plugins": [BaseRate()], "scoring": scoring}
    (score,) = fsframe.score_subsets(rng.random((1200, 2)), y, [1, 1], cv=TimeSeriesSplit(9), **options)
    assert score < -5 if scoring == "r2" else score == pytest.approx(chance)


def test_uneven_folds_are_scored_one_by_one():
    rng, folds = np.random.default_rng(0), np.arange(300) // 100
    labels, scores = (rng.random(300) < 0.2 + folds / 4) * 1, rng.random(300) + folds
    tested = Targets(labels, np.ones(300), np.arange(300), np.arange(2), folds)
    expected = np.mean([roc_auc_score(labels[folds == each], scores[folds == each]) for each in range(3)])
    assert METRICS["roc_auc"].score(tested, np.c_[-scores, scores]) == pytest.approx(expected)


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_the_correlation_time_is_that_of_the_formula(memory):
    rows = series(np.random.default_rng(0), memory, 50_000)[:, np.newaxis]
    assert correlation_time(rows) == pytest.approx((1 + memory) / (1 - memory), rel=0.15)


@pytest.mark.parametrize("memory", [0, 0.98])
def test_intervals_hold_on_unrelated_series_and_are_no_wider_than_needed(memory):
    rng, auc, estimates = np.random.default_rng(0), METRICS["roc_auc"], []
    for seed in range(60):
        hidden, scores = series(rng, memory, 500), series(rng, memory, 500)
        plain = Targets((hidden > np.median(hidden)) * 1, np.ones(500), np.arange(500), np.arange(2))
        tested = in_time_blocks(plain, np.arange(500))
        (resampled,) = bootstrapped([auc.measure(tested, np.c_[-scores, scores])], auc, tested, seed)
        estimates.append(Intervals.for_metric(auc, tested, shared_rows=False).of_score(resampled))
    values, lows, highs = np.transpose(estimates)
    assert np.mean((lows <= 0.5) & (highs >= 0.5)) >= 0.85
    assert np.mean(highs - lows) < 1.3 * 2 * 1.96 * values.std()
