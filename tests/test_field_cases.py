"""The kinds of failure that users of feature selectors run into, each through the public interface."""

import os
import pickle
import random
import signal
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_info, threadpool_limits

from fsframe import FeatureSearch, InputError, PluginError
from support import ALGORITHMS, planted


def split(frame):
    return frame.drop(columns="label"), frame["label"]


X, Y = split(planted(300, 8))


class Watcher:
    """Sees every subset that is scored."""

    def __init__(self):
        self.masks = []

    def fsframe_affinity(self, search, masks, scores):
        self.masks.extend(search.features.to_columns(masks))
        return scores


@pytest.mark.parametrize("guide", ["auto", "none"])
def test_a_tight_cap_on_many_columns_holds_from_the_start(guide):
    watcher = Watcher()
    FeatureSearch(max_features=5, budget=60, guide=guide, plugins=[watcher]).fit(*split(planted(80, 2000)))
    assert len(watcher.masks) > 20
    assert np.sum(watcher.masks, axis=1).max() <= 5


def test_a_seed_settles_the_result_and_global_generators_are_untouched():
    def state():
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    before = state()
    one, three, other = (
        FeatureSearch(budget=70, n_jobs=jobs, random_state=seed).fit(X, Y)
        for jobs, seed in ((1, 5), (3, 5), (1, 6))
    )
    assert one.history_.equals(three.history_)
    assert not one.history_.equals(other.history_)
    assert state() == before


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_required_excluded_and_grouped_columns_hold_for_every_algorithm(algo):
    watcher, limits = (
        Watcher(),
        {"include": ["x6"], "exclude": ["x7"], "feature_groups": {"pair": ["x0", "x4"]}},
    )
    selector = FeatureSearch(algo, budget=40, plugins=[watcher], **limits).fit(X, Y)
    masks = np.array(watcher.masks)
    assert masks.shape[1] == 7
    assert masks[:, 6].all()
    assert np.array_equal(masks[:, 0], masks[:, 4])
    assert selector.support_[[0, 4, 6, 7]].tolist() == [True, True, True, False]


def test_a_patients_rows_stay_together_in_validation_too():
    patients = planted(60, 5, shift=0, share=0.5)
    rows, labels = split(patients.loc[patients.index.repeat(8)])
    rows += np.random.default_rng(0).normal(scale=0.01, size=rows.shape)
    selector = FeatureSearch(budget=5, validate="nested")
    assert selector.fit(rows, labels).validation_["selected"] > 0.95
    assert not selector.fit(rows, labels, groups=rows.index).validation_["beats_chance"]


def test_a_generator_of_folds_serves_every_subset():
    once, always = (FeatureSearch(budget=50, cv=cv).fit(X, Y) for cv in (KFold(3).split(X), KFold(3)))
    assert once.history_.equals(always.history_)


def test_weights_reach_the_model_and_the_metric():
    is_heavy = np.arange(300) < 100
    rows = X[["x6", "x7"]].add(4 * np.column_stack([is_heavy, ~is_heavy]) * (Y == "spam").to_numpy()[:, None])
    selector = FeatureSearch(max_features=1)
    assert selector.fit(rows, Y).support_.tolist() == [False, True]
    assert selector.fit(rows, Y, sample_weight=1 + 99 * is_heavy).support_.tolist() == [True, False]


class CtrlC:
    is_armed = True

    def fsframe_observe(self, search):
        if self.is_armed and search.evaluations > 40:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(60)


def test_ctrl_c_keeps_the_best_so_far_and_the_run_resumes(tmp_path):
    handler, plugin = signal.signal(signal.SIGINT, signal.default_int_handler), CtrlC()
    selector = FeatureSearch(budget=120, plugins=[plugin], out=tmp_path, resume=True)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(X, Y)
    signal.signal(signal.SIGINT, handler)
    assert selector.support_[:3].all()
    plugin.is_armed = False
    assert selector.fit(X, Y).history_.equals(FeatureSearch(budget=120).fit(X, Y).history_)


def test_the_headline_comes_from_unseen_rows():
    selector = FeatureSearch(budget=60, max_features=10, validate="auto").fit(
        *split(planted(100, 500, shift=0, share=0.5))
    )
    assert selector.result_["search_score"] > 0.65
    assert "Nothing was found" in selector.summary()
    assert f"{selector.validation_['selected']:.3f}" in selector.summary()


def test_it_says_when_a_random_subset_does_as_well():
    copies = X[["x0"] * 10].set_axis(list("abcdefghij"), axis=1)
    text = FeatureSearch(budget=20, max_features=2, validate="holdout").fit(copies, Y).summary()
    assert "Random subsets" in text
    assert "selection did not help" in text


@pytest.mark.parametrize("evaluator", ["rf_us", "rf", "svm", "nbsvm"])
def test_missing_values_work_with_every_evaluator(evaluator):
    holed = X.mask(np.random.default_rng(0).random(X.shape) < 0.08)
    selector = FeatureSearch(evaluator=evaluator, budget=30, max_features=3).fit(holed, Y)
    assert selector.support_[:3].all()
    assert np.isnan(selector.transform(holed)).any()


class Recorder(TransformerMixin, BaseEstimator):
    seen = []  # noqa: RUF012

    def fit(self, X, y=None):
        self.seen.append(X)
        self.is_fitted_ = True
        return self

    def transform(self, X):
        return X


def test_a_pipeline_gets_a_data_frame_with_its_types():
    Recorder.seen.clear()
    frame = pd.DataFrame(
        {
            "town": np.where(X["x0"] > 0.7, "Oslo", "Bern"),
            "kind": pd.Categorical(np.where(X["x1"] > 0.7, "a", "b")),
            "count": (X["x2"] * 9).astype("int32"),
            "flag": X["x3"] > 0,
            "day": pd.date_range("2020", periods=300),
        }
    )
    encoders = (
        (OneHotEncoder(), make_column_selector("town|kind")),
        ("passthrough", make_column_selector("count")),
    )
    pipeline = make_pipeline(Recorder(), make_column_transformer(*encoders), LogisticRegression())
    FeatureSearch(evaluator=pipeline, min_features=5, n_jobs=1).fit(frame, Y)
    pd.testing.assert_frame_equal(Recorder.seen[-1], frame)


def test_new_columns_are_matched_by_name():
    selector = FeatureSearch(budget=20).fit(X, Y)
    assert np.array_equal(selector.transform(X.iloc[:, ::-1]), selector.transform(X))
    assert np.array_equal(selector.model_.predict_proba(X.iloc[:, ::-1]), selector.model_.predict_proba(X))
    for use in (selector.transform, selector.model_.predict):
        with pytest.raises(InputError, match='"x1" is not in X'):
            use(X.drop(columns="x1"))


@pytest.mark.parametrize("evaluator", ["rf_us", "svm", "nbsvm", LogisticRegression()])
def test_a_fitted_selector_can_be_pickled_and_cloned(evaluator):
    selector = FeatureSearch(evaluator=evaluator, sampler="nsdc", budget=12).fit(X, Y)
    for copy in (pickle.loads(pickle.dumps(selector)), clone(selector).fit(X, Y)):
        assert np.array_equal(copy.model_.predict_proba(X), selector.model_.predict_proba(X))


class Fussy(ClassifierMixin, BaseEstimator):
    def __init__(self, raises=True):
        self.raises = raises

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        if self.raises and X.shape[1] == 2:
            raise RuntimeError("two is too few")
        return X.sum(axis=1) * (np.nan if X.shape[1] == 3 else 1)


def test_an_error_names_its_subset_and_a_nan_never_wins():
    with pytest.raises(PluginError, match=r"on x\d, x\d: RuntimeError: two is too few"):
        FeatureSearch(evaluator=Fussy(), budget=40).fit(X, Y)
    with pytest.raises(PluginError, match=r"on x0, x1.*ZeroDivisionError"):
        FeatureSearch(scoring=lambda *_: 1 / 0, budget=40).fit(X, Y)
    assert FeatureSearch(evaluator=Fussy(raises=False), budget=200).fit(X, Y).support_.sum() != 3


class ThreadCounter(LogisticRegression):
    def fit(self, X, y):
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        return super().fit(X, y)


def test_workers_hold_other_libraries_to_one_thread():
    with threadpool_limits(4):
        FeatureSearch(evaluator=ThreadCounter(), budget=6, n_jobs=2).fit(X, Y)
        assert 4 in {pool["num_threads"] for pool in threadpool_info()}


def test_limits_are_exact_and_start_anew_with_each_fit():
    assert [FeatureSearch(budget=budget).fit(X, Y).n_evaluations_ for budget in (1, 37, 58)] == [1, 37, 58]
    allowed = []

    class Clock:
        def fsframe_observe(self, search):
            allowed.append(round((search.allowance.deadline - search.started) / 60))

    selector = FeatureSearch(budget=5, time="10m", plugins=[Clock()])
    assert selector.fit(X, Y).fit(X, Y).result_["stopped"] == "budget"
    assert set(allowed) == {10}


def test_a_step_is_never_fitted_on_the_rows_that_it_is_scored_on():
    class Strict(Recorder):
        def fit_transform(self, X, y=None):
            self.trained_ = set(X.to_numpy().ravel())
            return X

        def transform(self, X):
            self.seen.append(len(self.trained_ & set(X.to_numpy().ravel())))
            return X

    Recorder.seen.clear()
    distinct = X + np.arange(X.size).reshape(X.shape) * 1e-9
    pipeline = make_pipeline(Strict(), LogisticRegression())
    FeatureSearch(evaluator=pipeline, sampler="random", budget=6, validate="holdout", n_jobs=1).fit(
        distinct, Y
    )
    assert len(Recorder.seen) > 30
    assert not any(Recorder.seen)


@pytest.mark.parametrize("algo", ALGORITHMS[:6])
def test_a_small_space_ends_the_search(algo):
    result = FeatureSearch(algo, budget=10**6, guide="none").fit(X.iloc[:, :4], Y).result_
    assert result["evaluations"] <= 15 + 4
    assert result["stopped"] in ("exhausted", "nothing_new")
