"""`fsframe explain`, on tables whose causes and copies are known."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import fsframe
from fsframe import FeatureSearch
from fsframe.explanation.frequency import Choices, resample
from support import (
    logged_calls,
    messages,
    outcome_of,
    planted,
    start_fsframe,
    table_of,
    wait_for,
    write_logged_evaluator,
)

QUICK = "--resamples=3", "--json"


def with_copies(n_rows=1200, seed=0):
    """x0 and x1 have a copy each, x2 has none, and `echo` is a poor one of x2."""
    frame, noise = planted(n_rows, 10, seed=seed), np.random.default_rng([seed, 1]).normal(size=(2, n_rows))
    copies = {
        "twin0": frame["x0"],
        "twin1": frame["x1"] + 0.15 * noise[0],
        "echo": frame["x2"] + 2 * noise[1],
    }
    return frame.assign(**copies, flat=1.0)


def test_every_column_gets_its_status_and_the_run_stays_as_it_was(cli, csv):
    found = cli("search", csv(with_copies()), "--out=run", "--json").json
    before = {file: file.read_bytes() for file in Path("run").iterdir() if file.suffix != ".html"}
    result = cli("explain", "run", "--resamples=8", "--json").json
    columns = result["columns"]
    assert set(columns) == set(with_copies().columns) - {"label"}
    assert {name for name in columns if columns[name]["selected"]} == set(found["selected"])
    for pair in ({"x0", "twin0"}, {"x1", "twin1"}):
        (kept,) = pair & set(found["selected"])
        assert (columns[kept]["status"], {kept, *columns[kept]["stand_ins"]}) == ("replaceable", pair)
        assert columns[kept]["group_frequency"] == 1
    statuses = [columns[name]["status"] for name in ("x2", "echo", "x7", "flat")]
    assert statuses == ["needed", "relevant but not needed", "no evidence", "no evidence"]
    assert (columns["x2"]["loss"], columns["x2"]["frequency"]) == (found["losses"]["x2"], 1)
    assert result["stable"]
    assert {file: file.read_bytes() for file in before} == before
    assert pd.read_csv("run/columns.csv", index_col=0)["status"].to_dict() == {
        name: column["status"] for name, column in columns.items()
    }
    assert "Why each column is in or out" in Path("run/report.html").read_text("utf-8")
    assert "replaceable by" in cli("explain", "run", "--resamples=8").out


def test_alternatives_differ_and_the_unseen_rows_only_score_them(cli, csv):
    frame, test = with_copies(500), with_copies(400, seed=1)
    flipped = test.assign(label=test["label"].map({"spam": "ham", "ham": "spam"}))
    results = []
    for name, rows in (("a", test), ("b", flipped)):
        cli("search", csv(frame), f"--test={csv(rows, name + '.csv')}", f"--out={name}")
        results.append(cli("explain", name, *QUICK).json)
    straight, turned = ([each["reference"], *each["alternatives"]] for each in results)
    assert len(straight) > 1
    assert [each["columns"] for each in straight] == [each["columns"] for each in turned]
    for first, second in combinations((set(each["columns"]) for each in straight), 2):
        assert len(first & second) <= 0.6 * min(len(first), len(second))
    columns = straight[1]["columns"]
    model = FeatureSearch(include=columns).fit(frame[columns], frame["label"]).model_
    expected = roc_auc_score(test["label"], model.predict_proba(test)[:, 1])
    assert straight[1]["score"] == pytest.approx(expected, abs=0.005)


def test_a_choice_from_noise_is_called_unstable():
    X = planted(80, 300, shift=0, share=0.5)
    y = X.pop("label")
    frame = FeatureSearch().fit(X, y).explain(X, y, resamples=6)
    assert (frame["relevant"].sum(), frame.attrs["stable"]) == (0, False)
    assert "unstable" in frame.attrs["verdict"]


def test_a_category_and_its_numeric_code_stand_in_for_each_other():
    X = planted(600, 5)
    y = X.pop("label")
    code = pd.qcut(X.pop("x0"), 5, labels=False)
    X = X.assign(code=code, grade=code.map(dict(enumerate("qwert"))))
    for kept, other in (("code", "grade"), ("grade", "code")):
        selector = FeatureSearch(include=[kept, "x1", "x2"], max_features=3).fit(X, y)
        assert selector.explain(X, y, resamples=2).loc[kept, "stand_ins"] == [other]


SMALL = with_copies(240)
KINDS = {
    "svm": (SMALL, {"evaluator": "svm"}),
    "own model": (SMALL, {"evaluator": LogisticRegression(), "metric": "f1", "jobs": 1}),
    "regression": (SMALL.assign(label=SMALL["x0"] + SMALL["x2"]), {}),
    "words": (messages(), {"text": "text", "evaluator": "nbsvm"}),
    "feature groups": (SMALL, {"feature_groups": {"a": ["x0", "x5"], "b": ["twin0", "x6"]}}),
    "time": (SMALL.assign(day=np.arange(240)), {"order_by": "day"}),
    "blind": (SMALL, {"guide": "none", "budget": 30}),
    "no model": (SMALL, {"evaluator": "synthetic", "budget": 30}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_run_is_explained(kind, tmp_path):
    data, options = KINDS[kind]
    found = fsframe.run_search(data, out=tmp_path / "run", progress=False, **options)
    again = {
        name: options[name] for name in options if not isinstance(options[name], str) and name == "evaluator"
    }
    frame = fsframe.explain(tmp_path / "run", data=data, resamples=2, progress=False, **again)
    assert set(frame.index[frame["selected"]]) == set(found["selected"])
    assert frame.loc["prize" if kind == "words" else "x2", "relevant"]
    assert frame["frequency"].max() == 1
    assert json.loads((tmp_path / "run/explanation.json").read_text()) == frame.attrs


def test_a_killed_explanation_goes_on_to_the_same_result(cli, csv):
    plugin = write_logged_evaluator(0.002)
    for name in ("whole", "run"):
        cli("search", csv(with_copies(300)), *plugin, "--validate=holdout", f"--out={name}")
    start = len(logged_calls())
    expected = cli("explain", "whole", plugin[0], *QUICK).json
    needed = len(logged_calls()) - start
    with start_fsframe("explain", "run", plugin[0], *QUICK, "--jobs=1") as process:
        wait_for(lambda: len(logged_calls()) > start + 1.6 * needed)
        process.kill()
    assert outcome_of(cli("explain", "run", plugin[0], *QUICK).json) == outcome_of(expected)
    assert len(logged_calls()) - start < 2.3 * needed


def test_bad_requests_are_named(cli, csv):
    cli("search", csv(SMALL), "--validate=none", "--out=run")
    cli("compare", "data.csv", "--algo=sa", "--budget=5", "--repeats=2", "--out=other")
    assert "between 0 and 1" in cli("explain", "run", "--fdr=10").err
    assert "fsframe compare" in cli("explain", "other").err
    assert "has changed" in cli("explain", "run", f"--data={csv(SMALL[1:], 'less.csv')}").err


def test_resamples_keep_groups_whole_and_leave_one_gap_in_time():
    frame = planted(300).assign(unit=np.arange(300) // 5, day=np.arange(300))
    grouped, ordered = table_of(frame, groups="unit").data, table_of(frame, order_by="day").data
    for number in range(5):
        train, rest = resample(grouped, 0, number)
        assert (len(train), np.isin(grouped.groups[train], grouped.groups[rest]).any()) == (200, False)
        assert (np.diff(resample(ordered, 0, number).train) > 1).sum() <= 1


def test_the_core_holds_groups_whose_members_take_turns():
    choices = Choices([{"a", "c", "d"}, {"b", "c"}, {"a", "c", "e"}, {"b", "c"}])
    assert choices.stable_core([["a", "b"], ["d", "b"]]) == [(["a", "b"], 1), (["c"], 1)]
