"""A quantity as the target, from the file to the stored model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict

from fsframe import load_model, score_subsets
from fsframe_plugins.estimators import ForestRegressor
from support import table_of

CV = KFold(4, shuffle=True, random_state=0)


def friedman(n_rows=1200, seed=0):
    """Only x0 to x4 count."""
    X, y = make_friedman1(n_rows, 12, noise=0.5, random_state=seed)
    return pd.DataFrame(X).add_prefix("x").assign(label=y)


@pytest.mark.parametrize("data", [load_diabetes(return_X_y=True), make_friedman1(800, random_state=0)])
def test_the_forest_is_as_accurate_as_scikit_learns(data):
    models = ForestRegressor(100, random_state=0), RandomForestRegressor(random_state=0)
    ours, theirs = (metrics.r2_score(data[1], cross_val_predict(model, *data, cv=CV)) for model in models)
    assert ours == pytest.approx(theirs, abs=0.015)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("mse", metrics.mean_squared_error),
        ("rmse", metrics.root_mean_squared_error),
        ("mae", metrics.mean_absolute_error),
        ("neg_median_absolute_error", metrics.median_absolute_error),
    ],
)
def test_errors_are_scikit_learns_negated(name, reference):
    X, y = load_diabetes(return_X_y=True)
    expected = -reference(y, cross_val_predict(Ridge(), X, y, cv=CV))
    assert score_subsets(X, y, [True] * 10, evaluator=Ridge(), cv=CV, scoring=name) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("target", "roles", "task"),
    [
        (np.arange(300) % 7, {}, "classification"),
        (np.arange(300) % 7, {"task": "regression"}, "regression"),
        (np.arange(300) % 26, {}, "classification"),
        (np.arange(300) % 26 / 4, {}, "regression"),
        (np.arange(300), {}, "regression"),
        (np.random.default_rng(0).poisson(30, 300), {}, "regression"),
    ],
)
def test_the_task_follows_the_target(target, roles, task):
    assert table_of(friedman(300).assign(label=target), **roles).data.task == task


def test_a_search_finds_the_columns_and_its_interval_holds_the_score_on_fresh_rows(cli, csv):
    result = cli("search", csv(friedman()), "--evaluator", "rf", "--budget", 40, "--json").json
    fresh = friedman(3000, seed=1)
    score = metrics.r2_score(fresh["label"], load_model(result["run_dir"]).predict(fresh))
    assert (result["task"], result["selected"]) == ("regression", [f"x{n}" for n in range(5)])
    assert result["validation"]["selected"] == pytest.approx(score, abs=0.04)


def test_the_unit_of_the_target_changes_nothing(cli, csv):
    options = "--evaluator", "rf", "--metric", "mae", "--budget", 40, "--json"
    frames = friedman(400), friedman(400).eval("label = label * 1024")
    small, large = (cli("search", csv(frame), *options).json for frame in frames)
    assert large["selected"] == small["selected"]
    assert large["validation"]["selected"] == pytest.approx(1024 * small["validation"]["selected"], rel=1e-3)


@pytest.mark.parametrize("command", ["search", "compare --repeats=2 --algo=random", "tune --trials=2"])
def test_the_default_evaluator_follows_the_task(cli, csv, command):
    result = cli(*command.split(), csv(friedman(120)), "--budget=3", "--out=run", "--json").json
    assert result["evaluator"] == cli("resume", "run", "--json").json["evaluator"] == "rf"
    assert "[rf]" in Path("run/config.toml").read_text()


def test_a_count_is_a_quantity(cli, csv):
    frame = friedman(2000).iloc[:, :3].assign(visits=np.random.default_rng(0).poisson(4, 2000))
    assert cli("score", csv(frame), "--set=rf.trees=2", "--json").json["task"] == "regression"


def test_an_unsuited_evaluator_names_those_that_suit(cli, csv):
    outcome = cli("search", csv(friedman(200)), "--evaluator=rf_us")
    assert (outcome.code, "Use --evaluator with rf or" in outcome.err) == (2, True)
