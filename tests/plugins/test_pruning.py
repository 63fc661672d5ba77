"""A search keeps no near-copies and no idle columns, unless the model needs them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from fsframe import FeatureSearch

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(2000, 20))).add_prefix("x")
NOISE = RNG.logistic(size=2000)
Y = 3 * X["x0"] + X["x1"] + X["x2"] > NOISE


def chosen(rows, y, **options):
    return set(FeatureSearch(**options).fit(rows, y).get_feature_names_out())


@pytest.mark.parametrize("options", [{}, {"max_features": 4}, {"budget": 300}])
@pytest.mark.parametrize("copy", [X["x0"] + X["x9"] / 1000, -np.exp(X["x0"])], ids=["noisy", "transformed"])
def test_near_copies_are_not_kept_together(copy, options):
    kept = chosen(X[:300].assign(copy=copy), Y[:300], **options)
    assert len(kept & {"x0", "copy"}) == 1


def test_a_renamed_category_is_a_copy_of_a_required_one():
    size = pd.qcut(X["x0"], [0, 0.1, 0.3, 0.6, 1], labels=list("abcd"))
    rows = X.drop(columns="x0").assign(size=size, band=size.map(dict(zip("abcd", "zxwy", strict=True))))
    assert {"size", "band"} & chosen(rows[:300], Y[:300], include=["band"]) == {"band"}


def test_near_copies_stay_when_their_difference_is_the_signal():
    rows = X.iloc[:, :6].assign(x1=X["x0"] + 0.1 * X["x1"])
    y = 3 * X["x1"] + X["x0"] > NOISE
    assert {"x0", "x1"} <= chosen(rows, y, evaluator=LogisticRegression(C=1e4), n_jobs=1)


def test_weak_causes_are_kept_without_noise():
    """A forest on five weak columns scores a little higher with some noise among them."""
    kept = []
    for seed in range(6):
        y = 0.5 * X.iloc[:, :5].sum(axis=1) > np.random.default_rng(seed).logistic(size=len(X))
        kept.append(FeatureSearch(random_state=seed).fit(X, y).support_)
    assert np.all(np.array(kept)[:, :5])
    assert np.array(kept)[:, 5:].sum() <= 3


def test_many_rows_show_a_weak_cause_and_expose_noisy_copies():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(70_000, 16))
    y = rows[:, :6] @ [1.5, 1.2, 1, 0.8, 0.6, 0.15] > rng.logistic(size=len(rows))
    rows[:, 6:12] = rows[:, :6] + 0.3 * rows[:, 6:12]
    assert chosen(rows, y) == {f"x{number}" for number in range(6)}
