"""Runs that a release wrote open in every later one. `write_runs.py` made the archive."""

import hashlib
import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fsframe
from support import outcome_of

WITH_MODELS = ["rf_us", "rf", "svm", "nbsvm", "sklearn", "text", "dates", "mostly_ones", "paper"]
FINISHED = [*WITH_MODELS, "synthetic", "compare", "tune"]


@pytest.fixture(autouse=True)
def project(cli, tmp_path):
    """The runs, as if they had been written here."""
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    for file in tmp_path.glob("runs/*/*"):
        if file.suffix in (".json", ".toml"):
            file.write_text(file.read_text("utf-8").replace("$PROJECT", tmp_path.as_posix()), "utf-8")
    for file in tmp_path.glob("runs/*/settings.json"):
        seal(file, read_json(file))


def seal(file, record):
    content = {key: value for key, value in record.items() if key != "checksum"}
    checksum = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    file.write_text(json.dumps(content | {"checksum": checksum}))


def files_of(name):
    return {file.name: file.read_bytes() for file in Path("runs", name).iterdir()}


def read_json(path):
    return json.loads(Path(path).read_text("utf-8"))


def data_of(name):
    return read_json(f"runs/{name}/settings.json")["options"]["data"]


def evaluations(name):
    with closing(sqlite3.connect(f"runs/{name}/evaluations.sqlite")) as database:
        return database.execute("SELECT * FROM evaluations").fetchall()


@pytest.mark.parametrize("name", WITH_MODELS)
def test_a_model_predicts_the_same_values(cli, name):
    assert cli("predict", f"runs/{name}", data_of(name), "--out=now.csv").code == 0
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), pd.read_csv(f"expected/{name}.csv"), rtol=1e-9)
    model, rows = fsframe.load_model(f"runs/{name}"), pd.read_csv(data_of(name))
    assert model.predict(rows).tolist() == pytest.approx(pd.read_csv("now.csv")["prediction"].tolist())
    if name != "rf":
        expected = read_json(f"expected/{name}.json")
        assert list(model.classes) == expected["classes"]
        np.testing.assert_allclose(model.predict_proba(rows), expected["probabilities"], rtol=1e-9)


@pytest.mark.parametrize("name", FINISHED)
def test_a_result_and_its_report_open_whole(name):
    stored = read_json(f"runs/{name}/result.json")
    Path(f"runs/{name}/report.html").unlink()
    assert fsframe.report(f"runs/{name}").attrs == stored
    assert stored["verdict"][:12] in Path(f"runs/{name}/report.html").read_text("utf-8")
    assert "Saved in" in fsframe.summary(stored)


@pytest.mark.parametrize("name", ["rf_us", "text", "dates"])
def test_transform_gives_the_chosen_columns(name):
    chosen = read_json(f"runs/{name}/result.json")["selected"]
    assert list(fsframe.transform_file(f"runs/{name}", data_of(name))) == chosen


@pytest.mark.parametrize("name", FINISHED)
def test_resuming_a_finished_run_shows_its_result_and_changes_nothing(cli, name):
    before = files_of(name)
    shutil.rmtree("data")
    assert cli("resume", f"runs/{name}", "--json").json == read_json(f"runs/{name}/result.json")
    assert "Saved in" in cli("resume", f"runs/{name}").out
    assert files_of(name) == before


@pytest.mark.parametrize(
    ("name", "options", "reuses"),
    [
        ("interrupted", [], True),
        ("interrupted_dates", ["--include=opened"], False),
        ("interrupted_rf", ["--evaluator=rf"], False),
    ],
)
def test_an_interrupted_run_ends_as_a_new_one_would_and_keeps_what_it_stored(cli, name, options, reuses):
    before, trees = evaluations(name), "--set=evaluator.trees=5"
    new = cli(
        "search",
        data_of(name),
        *options,
        trees,
        "--budget=20",
        "--validate=holdout",
        "--out=runs/new",
        "--json",
    ).json
    resumed = cli("resume", f"runs/{name}", "--json").json
    assert cli("resume", f"runs/{name}", "--json").json["notes"] == resumed["notes"]
    note = resumed["notes"].pop()
    assert ("began under fsframe 0.1.0" in note, "are reused" in note) == (True, reuses)
    assert outcome_of(resumed) == outcome_of(new)
    assert evaluations(name)[: len(before)] == before != []
    assert (len(evaluations(name)) < len(evaluations("new")) + len(before)) == reuses


@pytest.mark.parametrize("name", ["interrupted", "interrupted_rf", "mostly_ones"])
def test_changed_data_is_still_refused(cli, name):
    record = read_json(settings := Path(f"runs/{name}/settings.json"))
    seal(settings, record | {"versions": record["versions"] | {"pandas": pd.__version__}})
    pd.read_csv(data_of(name))[1:].to_csv("other.csv", index=False)
    assert "has changed" in cli("resume", f"runs/{name}", "--budget=25", "--data=other.csv").err
    assert cli("resume", f"runs/{name}", "--budget=25").code == 0


def test_a_selector_opens_its_finished_run_only_for_the_same_data_and_settings():
    frame, before = pd.read_csv("data/spam.csv"), files_of("selector")
    labels = frame.pop("label")
    selector = fsframe.FeatureSearch(budget=20, params={"rf_us.trees": 5}, out="runs/selector", resume=True)
    assert selector.fit(frame, labels).result_ == read_json("runs/selector/result.json")
    assert selector.model_.score(frame, labels) > 0.8
    with pytest.raises(fsframe.InputError, match="cannot change"):
        selector.set_params(max_features=1).fit(frame, labels)
    assert files_of("selector") == before


def test_an_extended_run_keeps_its_first_result_and_model(cli):
    before = files_of("mostly_ones")
    assert cli("resume", "runs/mostly_ones", "--budget=25", "--json").json["positive"] == "1"
    del before["evaluations.sqlite"]
    assert files_of("mostly_ones/fsframe-0.1.0") == before
    assert fsframe.load_model("runs/mostly_ones/fsframe-0.1.0").positive == 0


def test_a_lost_model_is_rebuilt(cli):
    Path("runs/svm/model.npz").unlink()
    assert cli("resume", "runs/svm").code == cli("predict", "runs/svm", "data/kinds.csv").code == 0


def test_a_tuning_run_extends_and_a_comparison_finishes(cli):
    first = read_json("runs/tune/result.json")["trials"]
    assert cli("resume", "runs/tune", "--trials=3", "--json").json["trials"][:2] == first
    Path("runs/compare/result.json").unlink()
    result = cli("resume", "runs/compare", "--json").json
    assert ("began under" in result["notes"][0], result["ranks"]["friedman_p"]) == (True, None)


def test_a_friedman_p_that_was_never_computed_is_not_shown():
    fsframe.report("runs/compare")
    assert "gives p" not in Path("runs/compare/report.html").read_text("utf-8")


def test_a_moved_project_resumes(cli):
    for folder in ("data", "runs"):
        shutil.move(folder, Path("elsewhere", folder))
    assert cli("resume", "elsewhere/runs/interrupted").code == 0


def test_a_finished_run_is_explained_and_keeps_its_files(cli):
    before = files_of("rf_us")
    assert cli("explain", "runs/rf_us", "--resamples=2", "--json").json["columns"]["x0"]["relevant"]
    del before["report.html"]
    assert files_of("rf_us").items() >= before.items()
    assert "earlier release" in cli("take", "runs/rf_us", "--size=1").err
