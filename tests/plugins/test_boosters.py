"""Gradient boosting libraries, against the same model set up by hand for one subset."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.sparse import csr_array
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from threadpoolctl import threadpool_info
from xgboost import XGBClassifier, XGBRegressor

from fsframe import FeatureSearch, InputError, Workers, load_model, score_subsets
from fsframe_plugins.adapters import AnyEstimator
from support import table_of

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(400, 3)), columns=["a", "b", "c"])
X["shop"] = pd.Categorical(RNG.choice(list("pqrstu"), 400))
X["zone"] = RNG.integers(0, 6, 400)
AMOUNT = X["b"] - X["c"] + 2 * X["shop"].isin(["q", "t"]) + 2 * X["zone"].isin([1, 4]) + RNG.normal(size=400)
Y = (AMOUNT > 1.3) * 1
TRAIN, TEST = np.arange(300), np.arange(300, 400)
SUBSET = ["b", "c", "shop", "zone"]

lightgbm = partial(LGBMClassifier, n_estimators=6, verbose=-1, n_jobs=1, min_data_per_group=5)
xgboost = partial(XGBClassifier, n_estimators=6, n_jobs=1, random_state=0)
QUIET_CAT = {"iterations": 6, "verbose": 0, "thread_count": 1, "allow_writing_files": False, "random_seed": 0}
catboost = partial(CatBoostClassifier, **QUIET_CAT)
histogram = partial(HistGradientBoostingClassifier, max_iter=6)
ALL = [lightgbm, xgboost, catboost, histogram]
STOPPING = [
    lightgbm(n_estimators=200, learning_rate=0.9, early_stopping_rounds=2),
    xgboost(n_estimators=200, learning_rate=0.9, early_stopping_rounds=2),
    catboost(iterations=200, learning_rate=0.9, early_stopping_rounds=2),
    histogram(max_iter=200, learning_rate=0.9, early_stopping=True, n_iter_no_change=2),
]


def ours(model, subset=SUBSET, X=X, **options):
    y, mask = Y if is_classifier(model) else AMOUNT, X.columns.isin(subset)
    return score_subsets(X, y, mask, evaluator=model, cv=[(TRAIN, TEST)], n_jobs=1, **options)[0]


def theirs(model, subset=SUBSET, categorical=("shop",), **options):
    rows = X[subset].assign(**{name: pd.factorize(X[name], sort=True)[0] for name in categorical})
    rows = rows.astype(dict.fromkeys(categorical, "category"))
    if not is_classifier(model):
        return r2_score(AMOUNT[TEST], model.fit(rows.iloc[TRAIN], AMOUNT[TRAIN]).predict(rows.iloc[TEST]))
    model.fit(rows.iloc[TRAIN], Y[TRAIN], **options)
    weights = X["zone"][TEST] + 1 if options else None
    return roc_auc_score(Y[TEST], model.predict_proba(rows.iloc[TEST])[:, 1], sample_weight=weights)


@pytest.mark.parametrize(
    ("make", "by_hand"),
    [
        (lightgbm, {}),
        (xgboost, {"enable_categorical": True}),
        (catboost, {"cat_features": ["shop"]}),
        (histogram, {}),
        (partial(LGBMRegressor, n_estimators=6, verbose=-1, n_jobs=1), {}),
        (partial(XGBRegressor, n_estimators=6, n_jobs=1), {"enable_categorical": True}),
        (partial(CatBoostRegressor, **QUIET_CAT), {"cat_features": ["shop"]}),
        (partial(HistGradientBoostingRegressor, max_iter=6), {}),
    ],
)
def test_categories_are_native_whatever_the_names(make, by_hand):
    expected, odd = theirs(make(**by_hand)), X.add_suffix(' [<"a": 1>]')
    assert ours(make(), odd.columns[1:], odd) == pytest.approx(expected)
    assert ours(make_pipeline("passthrough", make()), odd.columns[1:], odd) == pytest.approx(expected)
    if is_classifier(make()):
        weighted = theirs(make(**by_hand), sample_weight=X["zone"][TRAIN] + 1)
        assert ours(make_pipeline(make()), sample_weight=X["zone"] + 1) == pytest.approx(weighted)


@pytest.mark.parametrize(
    ("model", "by_hand"),
    [
        (lightgbm(categorical_feature=[4]), lightgbm()),
        (lightgbm(cat_feature="name:shop,zone"), lightgbm()),
        (xgboost(feature_types=list("qqqcc")), xgboost(enable_categorical=True)),
        (catboost(cat_features=["shop", "zone"]), catboost(cat_features=[2, 3])),
        (make_pipeline(catboost(cat_features=[3, 4])), catboost(cat_features=[2, 3])),
        (histogram(categorical_features=["zone"]), histogram()),
        (histogram(categorical_features=[False, False, False, True, True]), histogram()),
    ],
)
def test_declared_categories_are_narrowed(model, by_hand):
    assert ours(model) == pytest.approx(theirs(by_hand, categorical=["shop", "zone"]))
    assert ours(model, ["b"]) > 0.55


@pytest.mark.parametrize(
    ("make", "key", "given", "by_hand"),
    [
        (lightgbm, "monotone_constraints", [1, -1, 0, 0, 0], [-1, 0, 0]),
        (lightgbm, "interaction_constraints", [[0, 1], [2, 4], [3]], [[0], [1, 2]]),
        (xgboost, "monotone_constraints", {"a": 1, "b": -1}, (-1, 0, 0)),
        (xgboost, "monotone_constraints", "(1,-1,0,0,0)", (-1, 0, 0)),
        (xgboost, "interaction_constraints", [["a", "b"], ["c", "zone"]], "[[0], [1, 2]]"),
        (catboost, "monotone_constraints", "a:1,b:-1", [-1, 0, 0]),
        (histogram, "monotonic_cst", {"a": 1, "b": -1}, [-1, 0, 0]),
        (histogram, "interaction_cst", [{0, 1}, {2, 4}], [[0], [1, 2]]),
    ],
)
def test_constraints_are_narrowed(make, key, given, by_hand):
    subset = ["b", "c", "zone"]
    assert ours(make(**{key: given}), subset) == pytest.approx(theirs(make(**{key: by_hand}), subset, ()))


def test_lightgbm_uses_no_column_outside_its_interaction_groups():
    assert ours(lightgbm(interaction_constraints=[[0]]), ["b", "c"]) == 0.5
    assert not lightgbm(interaction_constraints=[[0]]).fit(X, Y).feature_importances_[1:].any()


@pytest.mark.parametrize("selection", [["shop", "zone"], make_column_selector("shop|zone")])
def test_positions_are_followed_through_a_column_transformer(selection):
    first = make_column_transformer((OrdinalEncoder(), selection), remainder="passthrough")
    model = make_pipeline(first, histogram(categorical_features=[0, 1]))
    assert ours(model, ["b", "zone"]) == pytest.approx(theirs(histogram(), ["b", "zone"], ["zone"]))


def test_positions_that_cannot_be_followed_are_refused():
    first = make_column_transformer((OneHotEncoder(sparse_output=False), ["shop"]), remainder="passthrough")
    with pytest.raises(InputError, match="Refer to them by name"):
        ours(make_pipeline(first, histogram(categorical_features=[9])))
    first.set_output(transform="pandas")
    assert ours(make_pipeline(first, histogram(categorical_features=["remainder__zone"]))) > 0.7


@pytest.mark.parametrize("make", ALL)
def test_missing_and_unseen_levels_text_that_passes_through_and_sparse_data(make):
    shop = X["shop"].astype(object).mask(X.index % 9 == 0).mask(X.index > 390, "new")
    scale = make_column_transformer((StandardScaler(), ["a", "b"]), remainder="passthrough")
    rows = X.assign(shop=shop)
    assert ours(make_pipeline(scale, make()), X=rows) == pytest.approx(ours(make(), X=rows), abs=0.03)
    assert score_subsets(csr_array(X[["b", "c"]]), Y, [1, 1], evaluator=make(), cv=2, n_jobs=1) > 0.6
    assert ours(make(), ["a"], X.assign(a=X.index > 390)) == 0.5


def test_a_method_without_categories_and_constraints_on_components():
    assert ours(xgboost(tree_method="exact")) > 0.7
    model, subset = make_pipeline(PCA(2), histogram(monotonic_cst=[0, 1])), ["b", "c"]
    assert ours(model, subset) == pytest.approx(theirs(model, subset, ()))


def test_a_category_may_have_more_levels_than_there_are_bins():
    assert ours(histogram(max_bins=4)) > 0.7


@pytest.mark.parametrize("make", ALL)
def test_a_booster_inside_a_meta_estimator(make):
    odd = X[["a", "b", "c"]].add_suffix("[:]")
    model = VotingClassifier([("x", make()), ("y", make_pipeline(LogisticRegression()))], voting="soft")
    assert ours(model, odd.columns[1:], odd) == pytest.approx(theirs(model, ["b", "c"], ()))


def test_declared_categories_are_narrowed_inside_a_meta_estimator():
    def voting(categorical):
        return VotingClassifier([("x", catboost(cat_features=categorical))], voting="soft")

    assert ours(voting([3])) == pytest.approx(theirs(catboost(cat_features=[2])))


@pytest.mark.parametrize("make", ALL)
def test_importances_are_gains(make):
    # A flag is split on once in each tree, and noise many times.
    frame = X.assign(flag=pd.Categorical(Y ^ (X.index % 10 == 0)), label=Y)
    importances = AnyEstimator(make(), {}).fit(table_of(frame).data, 0, Workers(1)).importances
    assert importances[-1] > importances.sum() / 2


@pytest.mark.parametrize("model", STOPPING)
@pytest.mark.parametrize("split", ["groups", "order", "splitter"])
def test_early_stopping_respects_groups_and_time_and_reads_no_test_row(model, split):
    seen = []

    class Spy(StandardScaler):
        def transform(self, rows):
            seen.append(set(rows["row"]))
            return super().transform(rows)

    rows = X[["b", "c"]].assign(row=np.arange(400.0))
    options = {
        "groups": {"groups": X.index // 10, "cv": [(TRAIN, TEST)]},
        "order": {"order": X.index, "cv": [(TRAIN, TEST)]},
        "splitter": {"cv": TimeSeriesSplit(2, test_size=100)},
    }[split]
    score_subsets(rows, Y, [1, 1, 1], evaluator=make_pipeline(Spy(), model), n_jobs=1, **options)
    trained, stopping, tested = seen[-3:]
    assert (trained | stopping, tested, len(stopping)) == (set(TRAIN), set(TEST), 60)
    if split == "groups":
        assert not {row // 10 for row in trained} & {row // 10 for row in stopping}
    else:
        assert max(trained) < min(stopping)


@pytest.mark.parametrize("model", STOPPING)
def test_it_stops_and_is_stored_and_leaves_no_trace(model, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    model = make_pipeline(make_column_transformer((StandardScaler(), ["b"]), remainder="passthrough"), model)
    search = FeatureSearch(evaluator=model, budget=2, cv=2, include=SUBSET, out="run", n_jobs=1).fit(X, Y)
    booster = search.model_.template.ensemble.models[0].model.estimator
    counts = [getattr(booster, name, None) for name in ("n_iter_", "best_iteration", "tree_count_")]
    assert next(count for count in counts if count is not None) < 50
    with pytest.raises(InputError, match="If you trust") as refusal:
        load_model("run")
    stored = load_model("run", trust=str(refusal.value).split()[-1].split(","))
    assert np.array_equal(stored.predict_proba(X), search.model_.predict_proba(X))
    assert (capfd.readouterr(), list(Path().iterdir())) == (("", ""), [Path("run")])


@pytest.mark.parametrize(
    "model",
    [
        LGBMClassifier(n_estimators=2, verbosity=2, num_threads=4),
        XGBClassifier(n_estimators=2, verbosity=3, n_jobs=4),
        CatBoostClassifier(iterations=2, verbose=1, thread_count=4),
        histogram(verbose=2),
    ],
)
def test_a_loud_model_is_quiet_and_on_one_thread(model, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    with Workers(1) as workers:
        fitted = AnyEstimator(model, {}).fit(table_of(X.assign(label=Y)).data, 0, workers)
        threads = [pool["num_threads"] for pool in threadpool_info()]
    params = fitted.estimator.get_params()
    assert {*threads, *(params.get(key, 1) for key in ("n_jobs", "num_threads", "thread_count"))} == {1}
    assert (capfd.readouterr(), list(Path().iterdir())) == (("", ""), [])


def test_catboost_takes_any_of_its_parameters_by_name():
    assert ours(catboost(), params={"evaluator.depth": 1}) == ours(catboost(depth=1)) != ours(catboost())


def test_catboost_with_lists_and_dicts_clones_and_can_be_sent_to_a_process():
    model = catboost(cat_features=["zone"], class_weights={"no": 1, "yes": 3})
    assert clone(FeatureSearch(evaluator=model)).evaluator.get_params() == model.get_params()
    rows, labels = X[["b", "zone"]], Y.map({0: "no", 1: "yes"})
    data, sent = table_of(rows.assign(label=labels)).data, cloudpickle.dumps(AnyEstimator(model, {}))
    decided = cloudpickle.loads(sent).fit(data, 0, Workers(1)).decisions(data.values).argmax(axis=1)
    assert np.array_equal(np.array(data.classes)[decided], model.fit(rows, labels).predict(rows))


def test_the_json_is_clean_and_no_other_library_is_imported(tmp_path, csv):
    (tmp_path / "loud.py").write_text(
        "import os, sys, lightgbm\n"
        "class Loud(lightgbm.LGBMClassifier):\n"
        "    def fit(self, X, y, **options):\n"
        "        os.write(1, b'as from C')\n"
        "        assert not {'xgboost', 'catboost'} & set(sys.modules)\n"
        "        return super().fit(X, y, **options)\n"
        "model = Loud(n_estimators=2)\n"
    )
    options = "--evaluator=loud.py:model", "--jobs=1", "--json"
    command = [sys.executable, "-m", "fsframe", "score", csv(X.assign(label=Y)), *options]
    assert (
        json.loads(subprocess.run(command, capture_output=True, check=True, cwd=tmp_path).stdout)["score"]
        > 0.7
    )
