import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.metrics import confusion_matrix, fbeta_score, get_scorer, make_scorer, r2_score
from sklearn.model_selection import cross_val_score

import fsframe
from fsframe_plugins.estimators import ForestRegressor
from support import planted

FRAME = planted(200, 4)
X, IS_SPAM = FRAME.iloc[:, :4], FRAME["label"] == "spam"
QUICK = {"budget": 4, "params": {"rf_us.trees": 10}}


@pytest.mark.parametrize(
    ("rare", "common", "positive"),
    [
        ("churn", "stay", "churn"),
        (0, 1, 1),
        (False, True, True),
        ("10", "9", "10"),
        ("a", "A", "a"),
        (2.0, 7.0, 2.0),
        ("no", "NA", "no"),
    ],
)
def test_labels_come_back_as_given_and_sorted_classes_order_the_probabilities(
    tmp_path, rare, common, positive
):
    y = np.where(IS_SPAM, rare, common)
    fitted = fsframe.FeatureSearch(out=tmp_path / "run", **QUICK).fit(X, y).model_
    for model in (fitted, fsframe.load_model(tmp_path / "run"), pickle.loads(pickle.dumps(fitted))):
        assert (model.classes_.tolist(), model.positive) == (sorted([rare, common]), positive)
        assert model.predict(X).dtype == y.dtype
        assert model.score(X, y) > 0.9
        assert get_scorer("roc_auc")(model, X, y) > 0.9


def test_one_is_the_class_whose_probability_is_written(cli, csv):
    cli("search", csv(X.assign(label=~IS_SPAM * 1)), "--budget=4", "--validate=none", "--out=run")
    assert fsframe.predict_file("run", "data.csv")["probability"][~IS_SPAM].mean() > 0.8


def test_a_clone_is_unfitted_and_learns_only_from_the_rows_that_it_is_given(tmp_path):
    noise = np.random.default_rng(1).permutation(IS_SPAM)
    fsframe.FeatureSearch(out=tmp_path / "run", **QUICK).fit(X, noise)
    model = fsframe.load_model(tmp_path / "run")
    with pytest.raises(NotFittedError):
        clone(model).predict(X)
    assert is_classifier(model)
    assert cross_val_score(model, X, noise, cv=3, scoring="roc_auc").mean() < 0.65 < model.score(X, noise)


def test_a_regressor_works_with_scikit_learns_tools():
    y = 3 * X["x2"] + X["x3"]
    model = fsframe.FeatureSearch(budget=8).fit(X, y).model_
    assert is_regressor(model)
    assert model.columns[model.feature_importances_.argmax()] == "x2"
    assert permutation_importance(model, X, y, n_repeats=1).importances_mean.argmax() == 2


def test_whole_numbers_name_columns():
    named = X.set_axis([3, 400, 0, 410], axis=1)
    selector = fsframe.FeatureSearch(include=[0], exclude=[3], max_features=1, **QUICK).fit(named, IS_SPAM)
    assert selector.get_feature_names_out().tolist() == ["0"]
    assert selector.transform(named.iloc[:, ::-1]).ravel().tolist() == X["x2"].tolist()
    assert np.array_equal(selector.model_.predict(named.iloc[:, ::-1]), selector.model_.predict(named))
    with pytest.raises(ValueError, match="same order"):
        ForestRegressor(2).fit(named, X["x0"]).predict(named.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("metric", "n_classes"),
    [
        ("neg_log_loss", 2),
        ("f1", 2),
        (make_scorer(fbeta_score, beta=2), 2),
        ("roc_auc", 3),
    ],
    ids=["log loss", "f1", "own scorer", "three classes"],
)
def test_the_reported_score_is_the_stored_models(tmp_path, metric, n_classes):
    def draw(seed):
        frame = planted(400, 3, shift=1, share=0.12, seed=seed)
        return frame.assign(label=(frame["label"] == "spam") + (n_classes - 2) * (frame["x2"] > 1))

    train, test = draw(0), draw(1)
    result = fsframe.run_search(
        train, test=test, metric=metric, out=tmp_path / "run", progress=False, **QUICK
    )
    model, scorer = (
        fsframe.load_model(tmp_path / "run"),
        get_scorer("roc_auc_ovr" if metric == "roc_auc" else metric),
    )
    assert result["validation"]["selected"] == pytest.approx(scorer(model, test, test["label"]))
    shown = pd.read_json(tmp_path / "run/details.json", typ="series")["confusion"]
    assert shown == confusion_matrix(test["label"], model.predict(test)).tolist()


def test_a_comparison_scores_calibrated_probabilities_too(tmp_path):
    frame = planted(600, 3, shift=0, share=0.05)
    options = {"algo": "random", "repeats": 1, "out": tmp_path / "run", "progress": False}
    assert fsframe.compare(frame, metric="neg_log_loss", **options, **QUICK)["score"].min() > -0.3


def test_score_reports_the_loss_of_calibrated_probabilities(cli, csv):
    options = "--metric=neg_log_loss", "--set=rf_us.trees=3", "--json"
    base_rate = 0.05 * np.log(0.05) + 0.95 * np.log(0.95)
    result = cli("score", csv(planted(600, 3, shift=0, share=0.05)), *options).json
    assert result["score"] == pytest.approx(base_rate, abs=0.02)


def test_a_model_for_accuracy_does_not_favour_the_rare_classes():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(2000, 2)), rng.choice(3, 2000, p=[0.8, 0.1, 0.1])
    model = fsframe.FeatureSearch(scoring="accuracy", **QUICK).fit(rows[:600], labels[:600]).model_
    assert model.score(rows[600:], labels[600:]) > 0.78


def test_columns_chosen_on_a_few_rows_of_noise_give_no_confident_model():
    rows = planted(60, 1000, shift=0, share=0.5)
    selector = fsframe.FeatureSearch(budget=30, max_features=8, validate="auto", params=QUICK["params"])
    model = selector.fit(rows.iloc[:, :-1], rows["label"]).model_
    assert model.predict_proba(planted(200, 1000, shift=0, seed=1)).std() < 0.12


def test_the_forest_follows_a_long_tail():
    rng = np.random.default_rng(0)
    sizes = rng.lognormal(0, 1.5, (3000, 1))
    inside = np.quantile(sizes, np.linspace(0, 0.999, 3000))[:, np.newaxis]
    model = ForestRegressor(20, random_state=0).fit(sizes, 100 * sizes[:, 0] + rng.normal(size=3000))
    assert r2_score(100 * inside, model.predict(inside)) > 0.98
