import pickle
import threading
from contextlib import nullcontext

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from nbclient import NotebookClient
from scipy.sparse import csr_array, csr_matrix
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    PredefinedSplit,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from fsframe import FeatureSearch, InputError, load_model, score_subsets
from fsframe_plugins import costs
from support import outcome_of, planted

FRAME = planted(300, 8)
X, Y = FRAME.drop(columns="label"), FRAME["label"]


@pytest.mark.filterwarnings("ignore:A class has only")
@parametrize_with_checks([FeatureSearch(budget=4, params={"rf_us.trees": 2}, n_jobs=1)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_is_the_command_lines_search(cli, csv):
    expected = cli("search", csv(FRAME), "--budget=40", "--max-features=4", "--json").json
    selector = FeatureSearch(budget=40, max_features=4, validate="auto").fit(X, Y)
    for key in ("selected", "validation", "front", "importances", "threshold"):
        assert selector.result_[key] == expected[key]
    assert np.array_equal(selector.model_.predict_proba(X), load_model(expected["run_dir"]).predict_proba(X))
    assert expected["verdict"][:30] in selector.summary()


def test_what_fit_exposes():
    selector = FeatureSearch(budget=60, exclude=[7], include="x5").fit(X, Y)
    assert selector.get_feature_names_out().tolist() == ["x0", "x1", "x2", "x5"]
    assert np.array_equal(selector.feature_importances_ > 0, selector.get_support())
    assert selector.n_evaluations_ == selector.history_["evaluations"].iloc[-1] == 60
    assert selector.front_["search_score"].is_monotonic_increasing
    assert selector.best_subsets_["search_score"].iloc[0] == selector.front_["search_score"].max()
    assert (selector.validation_, selector.result_["n_rows"]) == (None, 300)
    assert np.array_equal(selector.model_.predict(X.to_numpy()), selector.model_.predict(X))


@pytest.mark.parametrize(
    "convert", [pd.DataFrame.to_numpy, csr_matrix, lambda frame: pl.DataFrame(frame.to_dict("list"))]
)
def test_every_container_gives_the_same_search(convert):
    expected, selector = (FeatureSearch(budget=40).fit(rows, Y.to_numpy()) for rows in (X, convert(X)))
    assert selector.history_.equals(expected.history_)
    assert selector.transform(convert(X)).shape == (300, expected.support_.sum())


@pytest.mark.parametrize("library", [pd, pl])
def test_set_output_keeps_names_and_types(library):
    cells = {
        "town": np.where(X["x0"] > 0.7, "Oslo", "Bern").tolist(),
        "count": (X["x1"] * 9).astype(int).tolist(),
    }
    frame = library.DataFrame(cells | {"noise": X["x7"].tolist()})
    selector = FeatureSearch(budget=10, max_features=2).set_output(transform=library.__name__)
    kept = selector.fit_transform(frame, library.Series(Y.tolist()))
    assert kept.equals(frame[["town", "count"]])


def test_in_a_pipeline_and_a_grid():
    pipeline = make_pipeline(FeatureSearch(budget=20), LogisticRegression())
    assert cross_val_score(pipeline, X, Y, cv=3, scoring="roc_auc").mean() > 0.9
    grid = GridSearchCV(pipeline, {"featuresearch__max_features": [1, 3]}, cv=3, n_jobs=2).fit(X, Y)
    assert pickle.loads(pickle.dumps(grid)).best_params_ == {"featuresearch__max_features": 3}


class FoldSpy:
    seen = []  # noqa: RUF012

    def fit(self, data, seed, workers):
        return Apart(data.values[:, 0])


class Apart:
    def __init__(self, trained):
        self.trained = trained

    def predict(self, values, workers):
        FoldSpy.seen.append((self.trained, values[:, 0]))
        return np.full((len(values), 2), 0.5)


class Spying:
    def fsframe_evaluators(self):
        return {"spy": FoldSpy}


@pytest.mark.parametrize(
    ("cv", "extras", "are_apart"),
    [
        (
            GroupKFold(3),
            {"groups": np.arange(300) // 10},
            lambda train, test: not set(train // 10) & set(test // 10),
        ),
        (TimeSeriesSplit(3), {}, lambda train, test: train.max() < test.min()),
        (3, {"order": np.arange(300)}, lambda train, test: train.max() < test.min()),
    ],
)
def test_a_splitter_governs_the_search_the_validation_and_the_calibration(cv, extras, are_apart):
    FoldSpy.seen.clear()
    selector = FeatureSearch(evaluator="spy", plugins=[Spying()], cv=cv, validate="auto")
    selector.fit(np.arange(300.0)[:, None], Y, **extras)
    assert len(FoldSpy.seen) > 6
    assert all(are_apart(*pair) for pair in FoldSpy.seen)


def test_a_stored_run_is_resumed_and_extended(tmp_path):
    selector = FeatureSearch(
        evaluator=LogisticRegression(), cv=KFold(3), budget=90, out=tmp_path, resume=True
    )
    first = selector.fit(X, Y).result_
    assert outcome_of(selector.fit(X, Y).result_) == outcome_of(first)
    assert selector.set_params(budget=120).fit(X, Y).n_evaluations_ == 120
    with pytest.raises(InputError, match="has changed"):
        selector.fit(X + 1, Y)
    with pytest.raises(InputError, match="as its evaluator, which cannot change"):
        selector.set_params(evaluator__C=2).fit(X, Y)


def test_errors_use_pythons_names():
    with pytest.raises(InputError, match="`min_features` 5 is above `max_features` 2"):
        FeatureSearch(min_features=5, max_features=2).fit(X, Y)


def test_an_error_quotes_the_users_text_unchanged():
    with pytest.raises(InputError, match=r'`time` takes a duration .* not "5m --budget 9"'):
        FeatureSearch(time="5m --budget 9").fit(X, Y)


def test_progress_in_a_log_is_plain_lines_and_off_by_default(capsys):
    FeatureSearch(budget=30).fit(X, Y)
    assert capsys.readouterr() == ("", "")
    FeatureSearch(budget=30, verbose=True).fit(X, Y)
    log = capsys.readouterr().err
    assert log.splitlines()[-1].startswith("Search: 30/30 evaluations")
    assert not set(log) & set("\r\x1b")


def test_progress_in_a_notebook_is_one_line_that_changes():
    code = "import fsframe, numpy as np; X = np.random.rand(99, 9)\n"
    code += "fsframe.FeatureSearch(budget=40, verbose=True).fit(X, X[:, 0] > X[:, 1]);"
    notebook, shown = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), []

    class Watching(NotebookClient):
        def process_message(self, message, *arguments):
            shown.append(message["content"].get("data", {}).get("text/plain", ""))
            return super().process_message(message, *arguments)

    Watching(notebook).execute()
    assert any("40/40 evaluations" in text for text in shown)
    assert [output.output_type for output in notebook.cells[0].outputs] == ["display_data"]


def test_weights_and_groups_can_be_routed():
    weights, groups = 1 + np.arange(300) % 7, np.arange(300) // 3
    direct = FeatureSearch(budget=40).fit(X, Y, groups, sample_weight=weights)
    with config_context(enable_metadata_routing=True):
        routed = FeatureSearch(budget=40).set_fit_request(sample_weight=True, groups=True)
        make_pipeline(routed, "passthrough").fit(X, Y, sample_weight=weights, groups=groups)
    assert routed.history_.equals(direct.history_)


def test_a_failed_fit_leaves_it_unfitted():
    selector = FeatureSearch(budget=5).fit(X, Y)
    with pytest.raises(InputError, match="only one class"):
        selector.fit(X.iloc[:, ::-1], np.zeros(300))
    with pytest.raises(NotFittedError):
        selector.get_feature_names_out()


def test_the_model_keeps_the_type_of_the_labels_and_the_width_of_the_rows():
    digits = Y.map({"ham": "1", "spam": "2"})
    model = FeatureSearch(budget=20).fit(csr_matrix(X), digits).model_
    assert np.mean(model.predict(csr_matrix(X)) == digits) > 0.8
    with pytest.raises(InputError, match="9 columns and no names"):
        model.predict(csr_matrix(X.assign(extra=1)))


@pytest.mark.parametrize(
    "change", [{"max_features": None}, {"scoring": lambda model, X, y: -model.score(X, y)}]
)
def test_a_resumed_run_notices_a_changed_setting(tmp_path, change):
    options = {"max_features": 3, "scoring": lambda model, X, y: model.score(X, y), "random_state": None}
    selector = FeatureSearch(budget=3, out=tmp_path, resume=True, **options).fit(X, Y).fit(X, Y)
    with pytest.raises(InputError, match="cannot change"):
        selector.set_params(**change).fit(X, Y)


def test_a_clone_shares_modules_and_the_client():
    client = threading.Lock()  # No more to be copied than a Dask client.
    original = FeatureSearch(evaluator=LogisticRegression(), plugins=[costs], scheduler=client)
    twin = clone(original)
    assert (twin.plugins, twin.scheduler) == ([costs], client)
    assert twin.evaluator is not original.evaluator


@pytest.mark.parametrize("convert", [pd.DataFrame, np.array, csr_matrix, lambda y: y.to_numpy().tolist()])
def test_several_targets_are_refused(convert):
    with pytest.raises(InputError, match="2 targets"):
        FeatureSearch().fit(X, convert(X[["x0", "x1"]]))
    with pytest.raises(InputError, match="2 targets"):
        score_subsets(X, convert(X[["x0", "x1"]]), [1] * 8)


@pytest.mark.parametrize("validate", ["holdout", "nested"])
def test_a_scorer_reads_the_width_of_each_subset(validate):
    def width(model, rows, truth):
        return -rows.shape[1]

    assert score_subsets(X, Y, np.tri(3, 8), evaluator="nbsvm", scoring=width).tolist() == [-1, -2, -3]
    options = {"budget": 6, "cv": 2, "min_features": 2, "max_features": 2, "validate": validate}
    found = FeatureSearch(evaluator=GaussianNB(), scoring=width, n_jobs=1, **options).fit(X, Y).validation_
    assert [found[name] for name in ("selected", "all_features")] == [-2, -8]


@pytest.mark.parametrize(
    ("cv", "refused"),
    [
        (ShuffleSplit(2, test_size=0.3, random_state=0), ()),
        (RepeatedKFold(n_splits=2, n_repeats=2, random_state=0), ()),
        (PredefinedSplit(np.arange(60) % 3), ()),
        (LeaveOneGroupOut(), ()),
        (PredefinedSplit(np.arange(60) % 2 - 1), ("holdout", "nested")),
        (GroupKFold(3), ("holdout", "nested")),
        (GroupKFold(4), ("holdout", "nested")),
        (LeaveOneOut(), ("holdout",)),
    ],
)
def test_a_splitter_validates_or_is_named(cv, refused):
    groups = np.arange(60) % 3 if "Group" in repr(cv) else None
    for validate in refused or ("holdout", "nested"):
        search = FeatureSearch(evaluator=GaussianNB(), cv=cv, budget=1, validate=validate, n_jobs=1)
        with pytest.raises(InputError, match=type(cv).__name__) if refused else nullcontext():
            assert search.fit(X.iloc[:60, :1], Y[:60], groups).validation_["selected"] > 0.6


@pytest.mark.parametrize("kind", ["frame", "array", "sparse"])
def test_the_plain_transformer_needs_no_fsframe(kind):
    rows = planted()
    labels = rows.pop("label")
    rows = {"frame": rows.assign(kind=["a", "b"] * 200), "array": rows.to_numpy(), "sparse": csr_array(rows)}[
        kind
    ]
    selector = FeatureSearch(budget=20).fit(rows, labels)
    stored = pickle.dumps(selector.to_sklearn())
    assert b"fsframe" not in stored
    transformer = pickle.loads(stored)
    given = rows[rows.columns[::-1]] if kind == "frame" else rows
    assert abs(transformer.transform(given) - selector.transform(rows)).sum() == 0
    assert transformer.get_feature_names_out().tolist() == selector.get_feature_names_out().tolist()


def test_messages_use_the_targets_own_name():
    rows = planted()
    labels = rows.pop("label").rename("churned")
    assert 'predicting "churned"' in FeatureSearch(budget=20, validate="holdout").fit(rows, labels).summary()
    with pytest.raises(ValueError, match='"churned"'):
        FeatureSearch().fit(rows, labels.where(rows.index > 0))


def test_the_plain_transformer_takes_a_frame_named_by_numbers():
    rows = planted().drop(columns="label").set_axis(range(10, 22), axis=1)
    selector = FeatureSearch(budget=20).fit(rows, rows[12] > 0)
    assert np.array_equal(selector.to_sklearn().transform(rows), rows[[12]])
