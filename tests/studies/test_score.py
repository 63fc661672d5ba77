from decimal import Decimal

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from fsframe import InputError, score_subsets
from support import planted

X = planted(600, 8, shift=1.0, share=0.45)
y = X.pop("label")
SUBSETS = np.array([[1] * 8, [1, 1, 1, 0, 0, 0, 0, 0], [0, 0, 0, 1, 1, 1, 1, 1]], bool)


def test_scores_match_scikit_learns_forest_on_the_same_folds():
    cv, forest = StratifiedKFold(5), RandomForestClassifier(random_state=0)
    predictions = [cross_val_predict(forest, X.loc[:, s], y, cv=cv, method="predict_proba") for s in SUBSETS]
    ours = score_subsets(X, y, SUBSETS, params={"rf_us.trees": 100}, cv=cv.split(X, y))
    assert ours == pytest.approx([roc_auc_score(y, p[:, 1]) for p in predictions], abs=0.02)


def test_a_score_depends_on_the_subset_and_seed_alone():
    scores = score_subsets(X, y, SUBSETS, n_jobs=1)
    assert score_subsets(X.to_numpy(), list(y), SUBSETS[::-1], n_jobs=3).tolist() == scores[::-1].tolist()
    assert score_subsets(X, y, SUBSETS[1]).tolist() == [scores[1]]
    assert score_subsets(X, y, SUBSETS, random_state=1).tolist() != scores.tolist()


def test_groups_stop_like_rows_from_leaking():
    owners, noise = np.repeat(np.arange(150), 4), SUBSETS[2]
    alike = X.iloc[owners] + np.random.default_rng(0).normal(scale=0.01, size=(600, X.shape[1]))
    assert score_subsets(alike, y[owners], noise)[0] > 0.9
    assert score_subsets(alike, y[owners], noise, groups=owners)[0] < 0.65


def test_weights_reach_the_model_and_the_metric():
    """The heavy rows follow one rule, and twice as many light rows follow the opposite one."""
    is_heavy = np.arange(600) % 3 == 0
    labels = (X["x5"] > 0) == is_heavy
    only_x5 = X.columns == "x5"
    assert score_subsets(X, labels, only_x5)[0] < 0.7
    assert score_subsets(X, labels, only_x5, sample_weight=np.where(is_heavy, 100, 1))[0] > 0.9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"subsets": [[0, 2, 5]]}, "rows of 8 booleans"),
        ({"subsets": [[False] * 8]}, "subset 0 is empty"),
        ({"y": [np.nan, *y[1:]]}, "missing in 1 row"),
        ({"cv": 2.5}, "whole number, a splitter"),
        ({"scoring": roc_auc_score}, "not a scorer"),
        ({"y": y[:10]}, "X has 600 rows"),
        ({"X": X["x0"]}, "rows and columns"),
        ({"sample_weight": -np.ones(600)}, "0 or more"),
        ({"cv": [(np.arange(600), np.arange(100))]}, "both sides"),
        ({"params": {"rf_us.trees": 2.5}}, "whole number"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(InputError, match=message):
        score_subsets(**{"X": X, "y": y, "subsets": SUBSETS} | change)


@pytest.mark.parametrize("convert", [str, Decimal, lambda number: f"${number}"])
def test_numbers_held_as_objects_are_still_numbers(convert):
    cells = X["x0"].mask(X.index == 0)
    as_objects = X.assign(x0=cells.astype(object).map(convert, na_action="ignore"))
    assert score_subsets(as_objects, y, SUBSETS[1]) == score_subsets(X.assign(x0=cells), y, SUBSETS[1])


def test_one_mistyped_label_does_not_sink_the_score():
    assert score_subsets(X, ["sapm", *y[1:]], SUBSETS[1]) == pytest.approx(
        score_subsets(X, y, SUBSETS[1]), abs=0.02
    )
