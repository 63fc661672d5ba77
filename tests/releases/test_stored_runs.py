"""Runs that a release wrote open in every later one. `write_runs.py` made the archive."""

import hashlib
import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fsframe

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
        record = read_json(file)
        del record["checksum"]
        checksum = hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()
        file.write_text(json.dumps(record | {"checksum": checksum}))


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
    opened = fsframe.report(f"runs/{name}").attrs
    assert {key: opened[key] for key in stored if key != "ranks"} == {
        key: value for key, value in stored.items() if key != "ranks"
    }
    assert stored["verdict"][:12] in Path(f"runs/{name}/report.html").read_text("utf-8")
    assert "Saved in" in fsframe.summary(stored)


@pytest.mark.parametrize("name", ["rf_us", "text", "dates"])
def test_transform_gives_the_chosen_columns(name):
    chosen = read_json(f"runs/{name}/result.json")["selected"]
    assert list(fsframe.transform_file(f"runs/{name}", data_of(name))) == chosen


@pytest.mark.parametrize("name", ["interrupted", "interrupted_dates", "interrupted_rf"])
def test_an_interrupted_run_goes_on_and_keeps_what_it_stored(cli, name):
    before = evaluations(name)
    assert cli("resume", f"runs/{name}", "--json").json["evaluations"] == 20
    assert evaluations(name)[: len(before)] == before != []
