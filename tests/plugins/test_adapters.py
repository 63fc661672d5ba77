"""Other libraries' models and samplers, against scikit-learn's own cross-validation."""

import os
import time
import warnings

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, SMOTENC, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler, TomekLinks
from lightgbm import LGBMClassifier
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_diabetes, load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, fbeta_score, make_scorer, r2_score, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from fsframe import InputError, Workers, score_subsets
from fsframe_plugins.adapters import AnyEstimator
from support import planted, table_of

FRAME = planted(300, 5, shift=0.8)
X, Y = FRAME.drop(columns="label"), FRAME["label"]
MIXED = X.assign(colour=np.where((Y == "spam") ^ (np.arange(300) % 5 == 0), "red", "blue"))
CV = KFold(4, shuffle=True, random_state=0)


def ours(model, X=X, y=Y, **options):
    return score_subsets(X, y, np.ones(X.shape[1]), evaluator=model, cv=CV, **options)[0]


def theirs(model, X=X):
    method, outputs = (
        "predict_proba" if hasattr(model, "predict_proba") else "decision_function",
        np.zeros(len(Y)),
    )
    for train, test in CV.split(X):
        fitted = clone(model).fit(X.iloc[train], Y[train])
        outputs[test] = getattr(fitted, method)(X.iloc[test]).reshape(len(test), -1)[:, -1]
    return roc_auc_score(Y, outputs)


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(),
        LogisticRegression(class_weight={"spam": 9, "ham": 1}),
        LGBMClassifier(n_estimators=20),
        SVC(),
        make_pipeline(SMOTE(random_state=0), LogisticRegression()),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ],
)
def test_a_score_is_that_of_a_plain_loop(model):
    assert ours(model) == pytest.approx(theirs(model))
    assert ours(model, csr_array(X.to_numpy())) == pytest.approx(theirs(model), abs=1e-3)


def test_a_regressor_and_several_classes():
    X, y = load_diabetes(return_X_y=True)
    assert ours(Ridge(), X, y) == pytest.approx(r2_score(y, cross_val_predict(Ridge(), X, y, cv=CV)))
    X, y = load_wine(return_X_y=True)
    accuracy = accuracy_score(y, cross_val_predict(SVC(), X, y, cv=CV))
    assert ours(SVC(), X, y, scoring="accuracy") == pytest.approx(accuracy)


def test_any_scorer_with_the_users_own_labels():
    model, options = LogisticRegression(), {"beta": 2, "pos_label": "ham"}
    expected = fbeta_score(Y, cross_val_predict(model, X, Y, cv=CV), **options)
    assert ours(model, scoring=make_scorer(fbeta_score, **options)) == pytest.approx(expected)


def test_a_bare_model_gets_levels_encoded_and_a_pipeline_gets_the_frame():
    levels = OneHotEncoder(), make_column_selector(dtype_exclude="number")
    pipeline = make_pipeline(make_column_transformer(levels, remainder="passthrough"), LogisticRegression())
    expected = theirs(pipeline, MIXED)
    assert expected > theirs(LogisticRegression()) + 0.02
    assert [ours(pipeline, MIXED), ours(LogisticRegression(), MIXED)] == pytest.approx(
        [expected] * 2, abs=1e-3
    )


def test_weights_reach_fit_or_are_refused():
    weights, model = 1 + 20 * X["x4"].to_numpy() ** 4, LogisticRegression()
    outputs = cross_val_predict(model, X, Y, cv=CV, method="predict_proba", params={"sample_weight": weights})
    expected = roc_auc_score(Y, outputs[:, 1], sample_weight=weights)
    assert ours(make_pipeline(model), sample_weight=weights) == pytest.approx(expected)
    with pytest.raises(InputError, match="takes no sample_weight"):
        ours(KNeighborsClassifier(), sample_weight=weights)


@pytest.mark.parametrize(
    "model",
    [
        Ridge(),
        RandomForestClassifier(30),
        make_pipeline(StandardScaler(), LogisticRegression()),
        LGBMClassifier(n_estimators=5),
    ],
)
def test_importances_do_not_depend_on_a_columns_unit(model):
    frame = planted(600, 6).assign(x0=lambda frame: 100 * frame["x0"], x5=lambda frame: frame["x5"] / 100)
    if isinstance(model, Ridge):
        frame["label"] = (frame["label"] == "spam") + np.linspace(0, 0.01, 600)
    importances = AnyEstimator(model, {}).fit(table_of(frame).data, 0, Workers(1)).importances
    assert set(np.argsort(-importances)[:3]) == {0, 1, 2}


@pytest.mark.parametrize(
    "sampler",
    [
        SMOTE(random_state=0),
        TomekLinks(),
        RandomUnderSampler(sampling_strategy={"ham": 30}, random_state=0),
        RandomOverSampler(shrinkage=3, random_state=0),
    ],
)
def test_imbalanced_learns_samplers_act_on_training_rows_alone(sampler):
    model = KNeighborsClassifier()
    assert ours(model, sampler=sampler) == pytest.approx(theirs(make_pipeline(sampler, model)))


@pytest.mark.parametrize("sampler", [SMOTE(), SMOTENC("auto")])
def test_made_up_rows_keep_their_categories(sampler):
    assert ours("rf", MIXED, sampler=sampler) > ours("rf", sampler=SMOTE()) + 0.02


def test_the_command_line_names_a_class_and_sets_its_parameters(cli, csv):
    score = "score", csv(FRAME), "--evaluator", "sklearn.neighbors:KNeighborsClassifier", "--json"
    expected = score_subsets(X, Y, [True] * 5, evaluator=KNeighborsClassifier(25, weights="distance"))
    given = "--set", "KNeighborsClassifier.n_neighbors=25", "--set", "evaluator.weights=distance"
    assert cli(*score, *given).json["score"] == pytest.approx(expected[0])
    assert 'Did you mean "n_neighbors"' in cli(*score, "--set", "evaluator.n_neighbours=3").err


def test_a_chatty_library_leaves_the_json_alone(cli, csv):
    options = "--evaluator", "lightgbm:LGBMClassifier", "--set", "evaluator.n_estimators=5", "--budget", 8
    assert "x0" in cli("search", csv(planted(1200, 4)), *options, "--json").json["selected"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": KMeans()}, "neither a classifier nor a regressor"),
        ({"model": dict}, "no scikit-learn estimator"),
        ({"model": Ridge()}, "does not suit classification. Use `evaluator` with nbsvm, rf"),
        ({"model": "svm", "y": X["x0"]}, "does not suit regression. Use `evaluator` with rf or"),
        ({"model": "svm", "sampler": SVC()}, "no imbalanced-learn sampler"),
        ({"model": "svm", "sampler": SMOTE(), "sample_weight": 1 + X["x0"] ** 2}, "have no weights"),
    ],
)
def test_what_does_not_fit_is_named(options, message):
    with pytest.raises(InputError, match=message):
        ours(**options)


def test_a_model_that_holds_the_gil_moves_to_processes_with_the_same_scores(tmp_path):
    class Slow(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            (tmp_path / str(os.getpid())).touch()
            time.sleep(0.1 * (len(list(tmp_path.iterdir())) == 1))  # Until a process has started.
            self.classes_ = np.unique(y)
            return self

        def decision_function(self, X):
            return X.sum(axis=1)

    subsets = np.tile(np.eye(5), (30, 1))
    scores = score_subsets(X, Y, subsets, evaluator=Slow(), n_jobs=2)
    assert scores == pytest.approx([roc_auc_score(Y, X[name]) for name in X] * 30)
    assert len(list(tmp_path.iterdir())) > 1


def test_a_metric_of_decisions_still_sees_the_signal_in_a_rare_class(cli, csv):
    options = (
        "--evaluator",
        "sklearn.linear_model:LogisticRegression",
        "--metric",
        "f1",
        "--budget",
        4,
        "--json",
    )
    assert cli("search", csv(planted(3000, 3, shift=0.5, share=0.05)), *options).json["validation"][
        "beats_chance"
    ]


def test_smote_keeps_the_levels_of_a_wide_category():
    codes = np.arange(2000) % 200
    frame, y = pd.DataFrame({"code": pd.Categorical(codes)}), codes % 5 == 0
    assert ours("nbsvm", frame, y, sampler=SMOTE()) > 0.99


def test_pairwise_margins_are_never_taken_for_classes():
    X, y = load_wine(return_X_y=True)
    assert ours(SVC(decision_function_shape="ovo"), X, y) == ours(SVC(), X, y)


def test_threads_share_scikit_learns_config_and_leave_warnings_as_they_were():
    by_name = make_column_transformer(("passthrough", make_column_selector("x")))
    model, before = make_pipeline(StandardScaler(), by_name, LogisticRegression()), list(warnings.filters)
    with config_context(transform_output="pandas"):
        assert ours(model, scoring="jaccard", n_jobs=2) == ours(model, scoring="jaccard", n_jobs=1)
    assert warnings.filters[0] == before[0]


def test_smotenc_copes_with_any_subset():
    frame = MIXED[["x0", "colour"]].mask(np.eye(300, 2, dtype=bool))
    scores = score_subsets(frame, Y, [[1, 0], [0, 1], [1, 1]], evaluator="rf", sampler=SMOTENC("auto"))
    assert scores.min() > 0.55


def test_a_slip_is_caught_in_a_model_that_takes_any_parameter():
    assert ours(LGBMClassifier, params={"evaluator.max_bin": 3}) != ours(LGBMClassifier)
    with pytest.raises(InputError, match='Did you mean "n_estimators"'):
        ours(LGBMClassifier, params={"evaluator.n_estimator": 3})
