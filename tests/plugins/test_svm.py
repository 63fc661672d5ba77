"""The SVM against scikit-learn's SVC."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_breast_cancer, load_wine, make_classification
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fsframe import score_subsets
from fsframe_plugins.estimators import SVMClassifier
from fsframe_plugins.evaluators.svm.evaluator import Svm
from fsframe_plugins.evaluators.svm.fast_exp2 import exp2_in_place
from support import planted, table_of


def scaled(load):
    X, y = load(return_X_y=True)
    return StandardScaler().fit_transform(X), y


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"C": 100.0},
        {"gamma": 0.5},
        {"kernel": "linear"},
        {"class_weight": None},
        {"class_weight": {0: 5}},
    ],
)
def test_margins_and_support_vectors_are_svcs(params):
    X, y = load_breast_cancer(return_X_y=True)
    points, weights = scaled(load_breast_cancer)[0], 1 + np.arange(len(y)) % 3
    ours = SVMClassifier(**params).fit(X, y, weights)
    theirs = SVC(**{"class_weight": balanced(y, weights)} | params).fit(points, y, weights)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(points), abs=0.03)
    assert len(set(ours.support_) ^ set(theirs.support_)) <= 3


def balanced(y, weights):
    return dict(enumerate(weights.sum() / (2 * np.bincount(y, weights))))


def test_more_classes_are_each_set_against_the_rest():
    X, y = scaled(load_wine)
    theirs = OneVsRestClassifier(SVC(class_weight="balanced")).fit(X, y).decision_function(X)
    assert SVMClassifier().fit(X, y).decision_function(X) == pytest.approx(theirs, abs=0.01)


def test_cross_validated_scores_are_svcs():
    X, y = make_classification(900, 12, n_informative=6, weights=[0.85], flip_y=0.1, random_state=0)
    subsets, folds = np.random.default_rng(0).random((4, 12)) < 0.5, list(StratifiedKFold(5).split(X, y))
    points, model = StandardScaler().fit_transform(X), SVC(class_weight="balanced")
    margins = [
        cross_val_predict(model, points[:, s], y, cv=folds, method="decision_function") for s in subsets
    ]
    ours = score_subsets(X, y, subsets, evaluator="svm", cv=folds)
    assert ours == pytest.approx([roc_auc_score(y, each) for each in margins], abs=0.001)


def test_rows_computed_on_demand_give_the_same_model():
    X, y = make_classification(2500, 8, flip_y=0.2, random_state=0)
    whole, cramped = (SVMClassifier(memory=memory).fit(X, y).decision_function(X) for memory in (1000, 1))
    assert cramped == pytest.approx(whole, abs=0.01)


def test_missing_numbers_are_imputed_and_categories_encoded():
    frame = planted(300, 3).assign(colour=np.resize(["red", "green", "blue"], 300))
    frame.loc[::9, "x0"], y = np.nan, frame.pop("label")
    numbers = StandardScaler().fit_transform(SimpleImputer().fit_transform(frame.iloc[:, :3]))
    points = np.column_stack([numbers, pd.get_dummies(frame["colour"])])
    theirs = SVC(gamma=0.2, class_weight="balanced").fit(points, y).decision_function(points)
    assert SVMClassifier(gamma=0.2).fit(frame, y).decision_function(frame) == pytest.approx(theirs, abs=0.01)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_sparse_rows_give_what_dense_ones_do(kernel):
    X, y = make_classification(300, 10, random_state=0)
    X[:, 1:] *= X[:, 1:] > 0.5
    dense, sparse = (
        SVMClassifier(kernel=kernel).fit(each, y).decision_function(each) for each in (X, csr_array(X))
    )
    assert sparse == pytest.approx(dense, abs=0.02)


def test_a_linear_kernel_finds_the_planted_columns():
    frame = planted().assign(x5=lambda frame: 1e6 * frame["x5"], x0=lambda frame: 1e-6 * frame["x0"])
    model = SVMClassifier(kernel="linear").fit(frame.drop(columns="label"), frame["label"])
    assert set(np.argsort(-model.feature_importances_)[:3]) == {0, 1, 2}


def test_feedback_follows_li_and_tang():
    X, y = make_classification(600, 4, weights=[0.9], random_state=1)
    X = StandardScaler().fit(X[:400]).transform(X)
    train, labels, unlabelled, svc = X[:400], y[:400], X[400:], SVC(gamma=0.25, class_weight="balanced")
    found = unlabelled[svc.fit(train, labels).predict(unlabelled) == 1]
    few, many = np.vstack([train[labels == 1], found]), train[labels == 0]
    distances = np.linalg.norm((many - few.mean(axis=0)) / np.ptp(np.vstack([few, many]), axis=0), axis=1)
    kept = many[distances.argsort()[: 2 * len(few)]]
    theirs = svc.fit(np.vstack([kept, few]), [0] * len(kept) + [1] * len(few)).decision_function(unlabelled)
    ours = SVMClassifier(feedback=True).fit(train, labels).decision_function(unlabelled)
    assert ours == pytest.approx(theirs, abs=0.01)


def test_the_summary_says_when_feedback_is_on(cli, csv):
    search = "search", csv(planted(150, 4)), "--evaluator", "svm", "--sampler", "centroid", "--budget", 8
    assert "Feedback is on" in cli(*search, "--set", "svm.feedback=true").out
    assert "Feedback" not in cli(*search).out


def test_powers_of_two():
    exponents = np.linspace(-70, 0, 1001, dtype=np.float32)
    powers = exponents.copy()
    exp2_in_place(powers)
    assert powers / np.exp2(exponents.astype(float)) == pytest.approx(1, rel=1e-6)


def test_unscaled_columns_keep_their_precision():
    X, y = make_classification(300, 4, random_state=0)
    X[:, 3] = 1e5 * (X[:, 3] > 0)
    ours = SVMClassifier(gamma=0.5, standardise=False, class_weight=None).fit(X, y).decision_function(X)
    assert ours == pytest.approx(SVC(gamma=0.5).fit(X, y).decision_function(X), abs=0.01)


@pytest.mark.parametrize("storage", [np.array, csr_array])
def test_one_huge_value_spoils_only_its_column(storage):
    X, y = load_breast_cancer(return_X_y=True)
    X[0, 0] = 1e200
    assert (
        SVMClassifier().fit(storage(X), y).score(storage(X[::-1] * (1 + 1e40 * np.eye(*X.shape))), y[::-1])
        > 0.9
    )


def test_stored_sparse_vectors_that_point_astray_are_refused():
    X, y = make_classification(50, 4, random_state=0)
    arrays = SVMClassifier().fit(csr_array(X), y).model_.to_arrays()
    arrays["vectors_indptr"][[1, -1]] = 10**8, 0
    with pytest.raises(ValueError, match="point outside"):
        Svm().restore(arrays, 4, 2)


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "factor"), [(20_000, 2, None), (50_000, 2, 100), (10_000, 20, 80)]
)
def test_a_slow_job_is_announced_before_it_starts(n_rows, n_classes, factor):
    data = table_of(planted(n_rows, 3).assign(label=np.arange(n_rows) % n_classes)).data
    caution = Svm().caution(data)
    assert caution is None if factor is None else f"about {factor} times" in caution
