"""NBSVM against a plain version on scikit-learn's LinearSVC."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from fsframe import Workers, score_subsets
from fsframe.evaluation.folds import make_folds
from fsframe_plugins.estimators import NBSVMClassifier
from fsframe_plugins.evaluators.nbsvm.evaluator import Nbsvm
from references import nbsvm_weights
from support import planted, table_of


def documents(n_classes=2, n_rows=600, n_words=80):
    """Word counts, in which each class favours three words of its own."""
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=n_rows)
    counts = rng.poisson(0.08 + 0.6 * (np.arange(n_words) // 3 == y[:, np.newaxis]))
    return csr_matrix(counts), y


def presence_of(X):
    return csr_matrix(X != 0, dtype=float)


def assert_close(ours, theirs):
    assert np.std(ours - theirs) < 0.03 * np.std(theirs)


@pytest.mark.parametrize(("c", "alpha", "beta"), [(1, 1, 0.25), (0.1, 3, 1), (5, 0.5, 0)])
def test_margins_are_wang_and_mannings(c, alpha, beta):
    X, y = documents()
    theirs = presence_of(X) @ nbsvm_weights(presence_of(X), y == 1, c, alpha, beta)
    assert_close(NBSVMClassifier(c, alpha=alpha, beta=beta).fit(X, y).decision_function(X), theirs)


def test_more_classes_than_lanes_are_each_set_against_the_rest():
    X, y = documents(11)
    theirs = np.column_stack([presence_of(X) @ nbsvm_weights(presence_of(X), y == k) for k in range(11)])
    assert_close(NBSVMClassifier().fit(X, y).decision_function(X), theirs)


def test_cross_validated_scores_count_on_training_rows_alone():
    X, y = documents(n_rows=300, n_words=400)
    subset, folds = np.arange(400) % 2 == 0, list(StratifiedKFold(10).split(X, y))
    presence, margins = presence_of(X)[:, subset], np.zeros(len(y))
    for train, test in folds:
        margins[test] = presence[test] @ nbsvm_weights(presence[train], y[train] == 1)
    ours = score_subsets(X, y, subset, evaluator="nbsvm", cv=folds, positive=1)
    assert ours == pytest.approx(roc_auc_score(y, margins), abs=0.002)


def test_measurements_are_cut_at_the_median_and_levels_are_terms():
    frame = planted(301, 3).assign(colour=np.resize(["red", "green", "blue"], 301))
    y, above = frame.pop("label") == "spam", frame.iloc[:, :3] > frame.iloc[:, :3].median()
    presence = presence_of(np.column_stack([above, ~above, pd.get_dummies(frame["colour"])]))
    theirs = presence @ nbsvm_weights(presence, y.to_numpy())
    assert_close(NBSVMClassifier().fit(frame, y).decision_function(frame), theirs)


def test_folds_solved_together_each_give_their_own_fit():
    data = table_of(planted(200, 5)).data
    folds, columns = make_folds(data, 5, 0), np.array([0, 1, 4])
    predict = Nbsvm().prepare(data, folds, 0, Workers(1)).predict
    for number, joint in enumerate(predict(columns, range(5))):
        train, test = (data.select(columns).take(rows) for rows in folds[number])
        assert np.array_equal(joint.outputs, predict(columns, [number])[0].outputs)
        alone = Nbsvm().fit(train, 0, Workers(1)).predict(test.values, Workers(1))
        assert joint.outputs == pytest.approx(alone, abs=0.03)


@pytest.mark.parametrize("storage", [np.array, csr_array])
def test_a_sample_of_many_rows_scores_as_they_all_do(storage, monkeypatch):
    X, y = documents(n_rows=6000, n_words=12)
    score = partial(score_subsets, storage(X.toarray()), y, np.arange(12) > 0, evaluator="nbsvm")
    whole = score()
    monkeypatch.setattr("fsframe_plugins.evaluators.nbsvm.evaluator.ENOUGH_ROWS", 2000)
    monkeypatch.setattr("fsframe_plugins.evaluators.nbsvm.terms.BLOCK_CELLS", 500)
    assert 0 < abs(score() - whole) < 0.003


def test_sparse_and_dense_storage_give_one_model():
    X = planted(200, 4).drop(columns="label").to_numpy() * (np.eye(200, 4) + np.array([1, 1, 0, 1]))
    y = X[:, 0] > 0.5
    dense, sparse = (NBSVMClassifier().fit(each, y).decision_function(each) for each in (X, csr_array(X)))
    assert np.array_equal(dense, sparse)


def test_an_unseen_word_or_level_counts_for_nothing():
    frame = pd.DataFrame({"word": [1, 0, 1, 0], "new": 0, "colour": ["a", "b", "a", "b"]})
    model = NBSVMClassifier().fit(frame, [1, 0, 1, 0])
    assert model.decision_function(pd.DataFrame({"word": [0], "new": [4], "colour": ["c"]})) == 0


def test_importances_find_the_planted_words():
    model = NBSVMClassifier().fit(*documents())
    assert set(np.argsort(-model.feature_importances_)[:6]) == set(range(6))


@pytest.mark.parametrize("method", ["pca_sgd", "sgd", "minibatch", "batch"])
def test_every_refinement_heads_for_logistic_regression(method):
    X, y = documents()
    presence = presence_of(X)
    p, q = presence.T @ (y == 1) + 1, presence.T @ (y == 0) + 1
    points = presence.multiply(np.log(p / p.sum() / (q / q.sum()))).tocsr()
    best = LogisticRegression(fit_intercept=False, tol=1e-8).fit(points, y)
    least = log_loss(y, best.predict_proba(points)) + (best.coef_**2).sum() / (2 * len(y))
    losses = NBSVMClassifier(refine=method, epochs=300, random_state=0).fit(X, y).loss_curve_
    assert -1e-6 < losses[-1] - least < 0.25 * (losses[0] - least)


def test_a_lone_flag_keeps_its_signal():
    y = np.arange(400) % 2
    flag = y ^ (np.arange(400) % 21 == 0)
    assert score_subsets(flag[:, None], y, [True], evaluator="nbsvm") == pytest.approx(
        roc_auc_score(y, flag), abs=0.02
    )
