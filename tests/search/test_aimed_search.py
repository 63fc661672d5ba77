"""The default search ranks past near-copies, aims its moves, and stops when more searching cannot pay."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import fsframe
from fsframe import FeatureSearch, Guide
from fsframe.evaluation.folds import make_folds
from fsframe.evaluation.racing import SEARCH_ROWS, thinned
from support import planted, table_of

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(1500, 30))).add_prefix("x")
NOISE = RNG.logistic(size=1500)


def chosen(rows, y, **options):
    return set(FeatureSearch(**options).fit(rows, y).get_feature_names_out())


def ranked_first(rows, y, count, **options):
    """What the guide alone picks."""
    return chosen(rows, y, min_features=count, max_features=count, budget=1, **options)


def test_a_weak_cause_outranks_copies_of_a_strong_one():
    rows = X.assign(**{f"x{n}": X["x0"] + 0.1 * X[f"x{n}"] for n in range(5, 10)})
    assert "x1" in ranked_first(rows, 2 * X["x0"] + X["x1"] > NOISE, 3)


def test_a_yes_or_no_cause_outranks_noise_with_many_values():
    rows = X.assign(flag=X["x0"] > 0).drop(columns="x0")
    assert ranked_first(rows, rows["flag"] - 0.5 > NOISE, 1) == {"flag"}


@pytest.mark.parametrize("n_classes", [0, 3, 9])
def test_the_ranking_suits_regression_and_many_classes(n_classes):
    y = X["x3"] + X["x7"] + 0.2 * NOISE
    assert ranked_first(X, pd.qcut(y, n_classes, labels=False) if n_classes else y, 2) == {"x3", "x7"}


@pytest.mark.parametrize("seed", range(4))
def test_the_ranking_finds_pairs_that_tell_nothing_apart(seed):
    rows = np.random.default_rng(seed).normal(size=(1500, 120))
    y = 2 * rows[:, 3] * rows[:, 50] + 2 * np.sign(rows[:, 7] * rows[:, 90]) > NOISE
    assert ranked_first(rows, y, 4) == {"x3", "x50", "x7", "x90"}


def test_a_model_without_importances_gets_columns_that_act_together():
    y = X["x3"] * X["x7"] > 0
    assert chosen(X.iloc[:, :12], y, evaluator=KNeighborsClassifier(), n_jobs=1) == {"x3", "x7"}


def test_a_linear_model_is_not_held_to_a_ranking_that_only_trees_can_use():
    y = 4 * (X[["x10", "x11", "x12"]].abs().sum(axis=1) - 2.4) + X[["x0", "x1", "x2"]].sum(axis=1) > NOISE
    assert ranked_first(X, y, 3) == {"x10", "x11", "x12"}
    assert chosen(X, y, evaluator=LogisticRegression(), max_features=3, n_jobs=1) == {"x0", "x1", "x2"}


@pytest.mark.parametrize("effect", [X["x29"], 2 * X["x29"] * X["x0"]], ids=["alone", "with a member"])
def test_moves_add_what_the_residuals_ask_for(effect):
    """The guide ranks x29 last, so a move that only followed it would take hundreds of tries."""

    class Misleading:
        def fsframe_guide(self):
            return Guide(np.arange(30), 3)

    assert "x29" in chosen(X, X["x0"] + 2 * effect > NOISE, plugins=[Misleading()], max_features=3, budget=20)


def test_the_default_length_follows_what_a_search_can_gain():
    y = X.iloc[:400, :8].sum(axis=1) > NOISE[:400]

    def spent(**options):
        return FeatureSearch(n_jobs=1, **options).fit(X[:400], y).n_evaluations_

    assert spent(evaluator=DecisionTreeClassifier(max_depth=2)) < 30 < spent() < 100 < spent(algo="nsga2")
    assert (spent(max_features=4), spent(budget=130)) == (200, 130)


def test_a_search_that_stopped_early_can_be_extended(cli, csv):
    first = cli("search", csv(planted(n_features=30)), "--validate=none", "--out=run", "--json").json
    assert first["stopped"] == "no_gain"
    assert fsframe.resume_search("run", budget=90, progress=False)["evaluations"] == 90 > first["evaluations"]


@pytest.mark.parametrize(("share", "is_sampled"), [(0.3, True), (0.005, False)])
def test_tall_data_is_searched_on_a_sample_unless_a_class_is_rare(share, is_sampled):
    data = table_of(planted(4 * SEARCH_ROWS, 3, share=share)).data
    folds = make_folds(data, 5, 0)
    for whole, sample in zip(folds, thinned(data, folds, 0), strict=True):
        assert all(np.isin(some, rows).all() for some, rows in zip(sample, whole, strict=True))
        assert len(sample.train) / len(whole.train) == pytest.approx(0.25 if is_sampled else 1, abs=0.01)
