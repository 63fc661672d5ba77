import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import fsframe
from fsframe import FeatureSearch
from support import messages, planted


def everything_kept(X, y, **options):
    return FeatureSearch(include=list(X.columns), n_jobs=1, **options).fit(X, y).result_


@pytest.mark.parametrize("validate", ["none", "holdout"])
@pytest.mark.parametrize("evaluator", ["rf_us", "svm", KNeighborsClassifier(25)], ids=str)
def test_noise_has_no_importance_however_many_values_it_has(evaluator, validate):
    X = planted(2000, 4, shift=1)
    y = X.pop("label")
    X["x2"] = X["x2"] > 0.5
    result = everything_kept(X, y, evaluator=evaluator, validate=validate)
    low, high = result["loss_intervals"]["x3"]
    assert low < 0 < high
    assert result["importances"]["x3"] < 0.05 < result["importances"]["x2"]
    assert sum(result["importances"].values()) == pytest.approx(1)


def test_losses_match_scikit_learns_on_a_sample_of_a_rare_class():
    X, fresh = planted(30_000, 3, share=0.01), planted(100_000, 3, share=0.01, seed=1)
    y, truth = X.pop("label") == "spam", fresh.pop("label") == "spam"
    model = LogisticRegression().fit(X, y)
    expected = permutation_importance(model, fresh, truth, scoring="average_precision", random_state=0)
    result = everything_kept(X, y, evaluator=LogisticRegression(), scoring="average_precision")
    assert list(result["losses"].values()) == pytest.approx(expected.importances_mean, abs=0.1)


def test_intervals_hold_the_true_loss():
    """Shuffling a term of variance v adds 2v to the squared error."""
    holds = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(700, 2)), columns=["a", "b"])
        y = 2 * X["a"] + X["b"] + rng.normal(size=700)
        intervals = everything_kept(X, y, evaluator=LinearRegression(), scoring="mse")["loss_intervals"]
        holds += [low < loss < high for loss, (low, high) in zip((8, 2), intervals.values(), strict=True)]
    assert np.mean(holds) >= 0.8


def test_the_summary_says_why_correlated_columns_show_less(cli, csv):
    frame = planted(n_features=4).assign(twin=lambda rows: -rows["x0"])
    out = cli("search", csv(frame), "--include=x0,twin", "--validate=none").out
    assert '"x0" and "twin" (r = -1.00)' in out
    assert "Correlated" not in cli("search", "data.csv", "--validate=none").out


def test_a_group_is_shuffled_as_one():
    X = planted(600, 4)
    y = X.pop("label")
    result = everything_kept(X, y, feature_groups={"pair": ["x0", "x3"]})
    assert result["losses"]["x0"] == result["losses"]["x3"] > 0
    assert sum(result["importances"].values()) == pytest.approx(1)


def test_words_have_losses(tmp_path):
    options = {"text": "text", "evaluator": "nbsvm", "include": ["w1"], "validate": "none"}
    shares = fsframe.run_search(messages(600), out=tmp_path / "run", progress=False, **options)["importances"]
    assert min(shares["prize"], shares["winner"]) > 0.3 > 5 * shares["w1"]
