import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fsframe import InputError, load_model
from fsframe.studies.study import Job
from support import planted


def with_town(frame):
    return frame.assign(town=np.where(frame.pop("x0") > 0.7, "Oslo ", "Bern"))


@pytest.fixture
def run(cli, csv, tmp_path):
    cli("search", csv(planted()), "--budget=5", "--validate=none", "--out=run")
    return tmp_path / "run"


@pytest.mark.parametrize(("options", "key"), [([], "selected"), (["--preset=paper"], "ensemble")])
def test_the_stored_model_gives_the_reported_test_score(cli, csv, options, key):
    train, test = with_town(planted()), with_town(planted(seed=1))
    files = [csv(train), "--test", csv(test, "test.csv")]
    result = cli("search", *files, "--budget=40", "--include=town", "--json", *options).json
    model = load_model(result["run_dir"])
    probabilities = model.predict_proba(test[list(model.schema.names)[::-1]])
    assert model.classes == ("ham", "spam")
    assert roc_auc_score(test["label"], probabilities[:, 1]) == pytest.approx(result["validation"][key])


def test_an_existing_run_is_never_overwritten(cli, run):
    before = {file: file.read_bytes() for file in run.iterdir()}
    outcome = cli("search", "data.csv", "--out", run)
    assert outcome.code == 2
    assert "already exists" in outcome.err
    assert {file: file.read_bytes() for file in run.iterdir()} == before


def test_runs_in_the_same_second_get_folders_of_their_own(cli, csv, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda _: "now")
    arguments = "search", csv(planted()), "--budget=1", "--validate=none", "--json"
    assert cli(*arguments).json["run_dir"] != cli(*arguments).json["run_dir"]


def test_an_interrupted_run_leaves_nothing_behind(cli, csv, monkeypatch, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Job, "run", interrupt)
    assert cli("search", csv(planted())).code == 130
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


@pytest.mark.parametrize(
    "change",
    [
        {"0.child": np.int32([10**9])},
        {"0.roots": np.int32([10**9])},
        {"0.cuts": np.zeros((1, 1))},
        {"0.shares": np.zeros((0, 7), np.float32)},
        {"0.roots": np.array([{"a": "pickle"}])},
    ],
)
def test_a_damaged_model_is_an_error(run, change):
    with np.load(run / "model.npz") as stored:
        arrays = dict(stored) | change
    np.savez(run / "model.npz", **arrays)
    with pytest.raises(InputError, match="damaged"):
        load_model(run)


def test_a_newer_format_is_refused(run):
    (run / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="newer fsframe"):
        load_model(run)
