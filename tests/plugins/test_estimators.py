import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from fsframe_plugins.estimators import UndersampledForestClassifier
from support import planted


def forest(**params):
    return UndersampledForestClassifier(**{"trees": 100, "random_state": 0} | params)


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits])
def test_it_is_as_accurate_as_scikit_learn(load):
    X, y = load(return_X_y=True)
    ours, theirs = (
        cross_val_score(model, X, y, cv=3, scoring="roc_auc_ovr").mean()
        for model in (forest(), RandomForestClassifier(random_state=0))
    )
    assert ours == pytest.approx(theirs, abs=0.005)


def test_importances_match_scikit_learn():
    X = planted(1000, share=0.5)
    y = X.pop("label")
    theirs = RandomForestClassifier(300, random_state=0).fit(X, y).feature_importances_
    assert forest(trees=300).fit(X, y).feature_importances_ == pytest.approx(theirs, abs=0.03)


def test_missingness_alone_can_be_the_signal():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    model = forest().fit(np.where(y, np.nan, rng.normal(size=400))[:, None], y)
    assert model.predict([[np.nan], [-99], [0], [99]]).tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize(("n_levels", "n_classes"), [(6, 2), (300, 2), (12, 4)])
def test_categories_are_learned_and_an_identifier_is_not(n_levels, n_classes):
    rng = np.random.default_rng(0)
    level = rng.integers(n_levels, size=6000)
    y = rng.permutation(n_levels)[level] % n_classes
    X = pd.DataFrame({"shop": [f"s{n}" for n in level], "id": [f"r{n}" for n in range(6000)]})
    model = forest().fit(X[:5000], y[:5000])
    assert model.score(X[5000:], y[5000:]) > 0.98
    assert model.feature_importances_[1] < 0.05
    assert model.predict_proba(pd.DataFrame({"shop": ["new", None], "id": "r"})).sum(axis=1) == pytest.approx(
        1
    )


def test_a_many_levelled_noise_column_does_not_outrank_a_weak_signal():
    X = planted(3000, 3, shift=0.5, share=0.5)
    y = X.pop("label")
    X["zip"] = pd.Categorical(np.random.default_rng(1).integers(600, size=3000))
    assert forest().fit(X, y).feature_importances_.argmin() == 3


def test_weights_set_the_share_of_conflicting_labels():
    y = np.arange(2000) % 2
    model = forest().fit(np.zeros((2000, 1)), y, sample_weight=np.where(y, 3, 1))
    assert model.predict_proba([[0]])[0, 1] == pytest.approx(0.75, abs=0.01)


def test_undersampling_balances_the_classes():
    model = forest().fit(np.zeros((1100, 1)), np.arange(1100) < 100)
    assert model.n_parts_ == 10
    assert model.predict_proba([[0]])[0, 1] == pytest.approx(0.5, abs=0.01)


def test_hard_votes_count_forests():
    X = planted(600, share=1 / 6, shift=0.7)
    y = X.pop("label")
    votes = 5 * forest(votes="hard").fit(X[:480], y[:480]).predict_proba(X[480:])[:, 1]
    assert set(votes.round(9)) == {0, 1, 2, 3, 4, 5}
    assert roc_auc_score(y[480:], votes) > 0.65


def test_threads_change_nothing():
    X = planted(5000)
    y = X.pop("label")
    one, three = (forest(n_jobs=n).fit(X, y).predict_proba(X) for n in (1, 3))
    assert np.array_equal(one, three)


def test_extreme_imbalance_does_not_multiply_the_trees():
    X, y = np.zeros((6000, 1)), np.arange(6000) < 3
    assert forest(trees=None).fit(X, y).n_parts_ == 500
    assert forest(trees=1).fit(X, y).n_parts_ == 1999
