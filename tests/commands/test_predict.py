"""`fsframe predict` and `fsframe transform`."""

import csv as csv_module
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.datasets import dump_svmlight_file, load_svmlight_file, load_wine

import fsframe
from fsframe import InputError, load_model
from support import planted


def towns(frame):
    return frame.assign(x2=np.where(frame["x2"] > 0.7, "Oslo", "Bern"))


@pytest.fixture
def train(cli, csv):
    def search(frame, *options):
        outcome = cli("search", csv(frame), "--budget=1", "--validate=none", "--out=run", *options)
        assert outcome.code == 0, outcome.err

    return search


@pytest.fixture
def run(train):
    train(towns(planted()), "--include=x0,x1,x2", "--max-features=3")


def table(outcome, **options):
    assert outcome.code == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out), **options)


def test_the_metrics_are_those_of_the_written_predictions(cli, csv, run):
    fresh = towns(planted(seed=1))
    result = cli("predict", "run", csv(fresh, "new.csv"), "--out=out.csv.gz", "--json").json
    written, is_spam = pd.read_csv("out.csv.gz"), fresh["label"] == "spam"
    assert result["metrics"]["roc_auc"] == pytest.approx(
        metrics.roc_auc_score(is_spam, written["probability"])
    )
    assert result["metrics"]["f1"] == pytest.approx(
        metrics.f1_score(is_spam, written["prediction"] == "spam")
    )
    assert np.array_equal(written["prediction"] == "spam", written["probability"] > result["threshold"])
    assert np.array_equal(written["prediction"], fsframe.load_model("run").predict(fresh))
    assert not result["notes"]
    assert "far too high" in cli("predict", "run", "data.csv").err


def test_columns_go_by_name_and_every_row_keeps_its_place(cli, csv, run):
    fresh = towns(planted(30, seed=1))
    whole = table(cli("predict", "run", csv(fresh, "a.csv")))
    odd = fresh[["x2", "x1", "x0"]].astype(object)
    odd.iloc[[4, 29]], odd.iloc[9, 0] = None, "Lima"
    Path("b.csv").write_text(odd.to_csv(index=False, sep=";") + "\n\n")
    partial = table(cli("predict", "run", "b.csv"))
    assert partial.drop(index=[4, 9, 29]).equals(whole.drop(index=[4, 9, 29]))
    assert partial["probability"].notna().sum() == len(table(cli("transform", "run", "b.csv"))) == 30
    assert 'column "x1" is not in c.csv' in cli("predict", "run", csv(fresh.drop(columns="x1"), "c.csv")).err


def test_bad_labels_do_not_stop_predictions(cli, csv, run):
    fresh = towns(planted(50, seed=1))
    fresh.loc[:2, "label"] = [None, "eggs", " SPAM"]
    result = cli("predict", "run", csv(fresh, "new.csv"), "--json").json
    assert (result["n_labelled"], len(result["rows"]["prediction"])) == (48, 50)


def test_a_threshold_overrides_the_chosen_one(cli, run):
    written = table(cli("predict", "run", "data.csv", "--threshold=0.99"))
    assert np.array_equal(written["prediction"] == "spam", written["probability"] > 0.99)
    assert "from 0 to 1" in cli("predict", "run", "data.csv", "--threshold=50").err


@pytest.mark.parametrize("evaluator", ["rf_us", "svm"])
def test_probabilities_match_the_true_ones_for_a_rare_class(train, evaluator):
    train(planted(8000, 3, shift=1.2, share=0.03), "--min-features=3", f"--evaluator={evaluator}")
    fresh, model = planted(30_000, 3, shift=1.2, share=0.03, seed=1), fsframe.load_model("run")
    truth = expit(1.2 * fresh.iloc[:, :3].sum(axis=1) - 1.5 * 1.2**2 + np.log(0.03 / 0.97))
    probabilities, is_spam = model.predict_proba(fresh)[:, 1], fresh["label"] == "spam"
    assert probabilities.mean() == pytest.approx(0.03, rel=0.15)
    assert (model.spamicity(fresh).mean() + 1) / 2 > 0.1
    assert metrics.log_loss(is_spam, probabilities) < 1.3 * metrics.log_loss(is_spam, truth)
    tuned, own = (
        metrics.f1_score(is_spam, each)
        for each in (model.predict(fresh) == "spam", model.spamicity(fresh) > 0)
    )
    assert tuned > own + 0.05


def test_the_papers_preset_gives_spamicity(cli, train):
    train(planted(), "--preset=paper", "--budget=30")
    written = table(cli("predict", "run", "data.csv"))
    assert np.array_equal(written["prediction"] == "spam", written["spamicity"] > 0)
    assert set(((written["spamicity"] + 1) * 7).round(6)) <= set(range(15))


def test_many_classes_and_a_quantity(cli, csv):
    wine = load_wine(as_frame=True).frame
    for run, options in {"a": (), "b": ("--target=proline", "--evaluator=rf")}.items():
        cli("search", csv(wine), "--budget=20", "--validate=none", f"--out={run}", *options)
    classes, quantity = (table(cli("predict", run, "data.csv")) for run in "ab")
    assert list(classes) == ["prediction", "probability_0", "probability_1", "probability_2"]
    assert np.allclose(classes.iloc[:, 1:].sum(axis=1), 1)
    assert np.mean(classes["prediction"] == wine["target"]) > 0.95
    assert metrics.r2_score(wine["proline"], quantity["prediction"]) > 0.8
    assert "two classes" in cli("predict", "a", "data.csv", "--threshold=0.5").err


def test_text_is_copied_as_written_and_stays_text_in_a_spreadsheet(cli, csv, train):
    frame = planted(60, 2).rename(columns={"x0": "=cmd()"}).replace({"spam": "@SUM(A1)"})
    train(frame, "--min-features=2")
    ids = ["007", "=1+1", "-2+3", "-2.50", "+", "a\r=b", *[""] * 54]
    frame.assign(id=ids).to_csv("new.csv", index=False, quoting=csv_module.QUOTE_ALL)
    fsframe.transform_file("run", "new.csv", "kept.csv", keep=["id"])
    kept = pd.read_csv("kept.csv", dtype=str)
    assert list(kept) == ["'=cmd()", "x1", "id"]
    assert kept["id"][:6].tolist() == ["007", "'=1+1", "'-2+3", "-2.50", "+", "a\n=b"]
    predicted = table(cli("predict", "run", "kept.csv"))
    assert set(predicted["prediction"]) == {"'@SUM(A1)", "ham"}


def test_a_lone_column_is_a_file_too(cli, csv, train):
    train(planted(), "--include=x0", "--max-features=1")
    fresh = planted(20, seed=1).mask(np.eye(20, 13, -5, bool))
    cli("transform", "run", csv(fresh, "new.csv"), "--out=one.csv")
    Path("bare.csv").write_text(Path("one.csv").read_text().replace('""', "") + "\n")
    whole, lone, bare = (table(cli("predict", "run", name)) for name in ("new.csv", "one.csv", "bare.csv"))
    assert whole.equals(lone)
    assert whole.equals(bare)


def test_a_file_without_a_header_must_have_its_columns_in_place(cli):
    frame = planted(200, 4).iloc[:, [4, 0, 1, 2, 3]]
    frame.to_csv("a.csv", header=False, index=False)
    frame.iloc[:, 1:].to_csv("b.csv", header=False, index=False)
    cli("search", "a.csv", "--target=column_1", "--budget=9", "--validate=none", "--out=run")
    assert "no header, and 4 columns" in cli("predict", "run", "b.csv").err
    Path("c.csv").write_text(",1,,,\n" + Path("a.csv").read_text())
    assert len(table(cli("predict", "run", "c.csv"))) == 201


@pytest.mark.parametrize("out", ["data.csv", "run/history.csv", "run/../new.csv"])
def test_the_output_never_replaces_an_input(cli, run, out):
    Path("new.csv").write_text(Path("data.csv").read_text())
    assert "would overwrite" in cli("transform", "run", "new.csv", "--out", out).err


def test_a_libsvm_run_reads_the_file_and_scikit_learns_matrix_alike(cli):
    frame = planted(300, 6)
    dump_svmlight_file(frame.iloc[:, :6].clip(0), frame["label"] == "spam", "a.libsvm", zero_based=False)
    cli(
        "search", "a.libsvm", "--evaluator=svm", "--exclude=1", "--budget=20", "--max-features=3", "--out=run"
    )
    (X, y), model = load_svmlight_file("a.libsvm"), fsframe.load_model("run")
    expected = fsframe.predict_file("run", "a.libsvm")["probability"].to_numpy()
    assert metrics.roc_auc_score(y, expected) > 0.85
    for rows in (X, X.toarray()):
        assert model.predict_proba(rows)[:, 1] == pytest.approx(expected, abs=1e-4)


def test_another_librarys_model_is_stored_and_its_risky_types_need_trust(cli, train):
    train(towns(planted()), "--min-features=12", "--evaluator=sklearn.tree:DecisionTreeClassifier")
    assert "--trust sklearn.tree._tree.Tree" in cli("predict", "run", "data.csv").err
    with pytest.raises(InputError, match=r"add `trust` sklearn\.tree\._tree\.Tree"):
        load_model("run")
    result = cli("predict", "run", "data.csv", "--trust=sklearn.tree._tree.Tree", "--json").json
    assert result["metrics"]["accuracy"] == 1


def test_under_recall_the_stored_model_gives_the_validated_score(cli, csv):
    files = csv(planted(share=0.1)), "--test", csv(planted(share=0.1, seed=1), "new.csv")
    found = cli("search", *files, "--metric=recall", "--budget=9", "--out=run", "--json").json
    assert (
        cli("predict", "run", "new.csv", "--json").json["metrics"]["recall"]
        == found["validation"]["selected"]
    )


def test_lost_zeros_still_match_and_a_recoded_column_is_named(cli, csv, train):
    frame = planted(90, 1, shift=0).assign(
        zip=lambda rows: np.where(rows["label"] == "spam", "01", np.resize(["02", "X3"], 90))
    )
    train(frame, "--min-features=2")
    assert fsframe.load_model("run").predict(pd.DataFrame({"x0": 0, "zip": [1, 2]})).tolist() == [
        "spam",
        "ham",
    ]
    assert (
        '"zip" has a new category in 90 rows'
        in cli("predict", "run", csv(frame.assign(zip="Y"), "b.csv")).err
    )
