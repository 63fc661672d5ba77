import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fsframe import InputError, load_model, score_subsets
from fsframe.runs.files import file_checksum, read_sealed, write_sealed
from support import outcome_of, planted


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
    probabilities = model.predict_proba(test[model.columns[::-1]])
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


def test_a_run_that_fails_before_any_evaluation_leaves_nothing_behind(cli, csv, tmp_path):
    assert cli("search", csv(planted()), "--target=lable").code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_the_written_config_repeats_the_run(cli, csv, tmp_path):
    Path("small.py").write_text(
        "def fsframe_affinity(masks, scores): return scores - 0.01 * masks.sum(axis=1)"
    )
    Path("c.toml").write_text('[feature_groups]\npair = ["x4", "x5"]\n[costs.columns]\nx1 = 3')
    code = "--plugin=small.py", "--evaluator=sklearn.svm:SVC"
    options = (
        "--algo=random",
        "--sampler=random",
        "--set=sampler.ratio=2",
        "--set=SVC.class_weight={'spam': 3}",
    )
    options += (
        "--exclude=x7",
        "--include=pair",
        "--seed=4",
        "--guide=none",
        "--budget=9",
        "--validate=holdout",
    )
    first = cli("search", csv(planted()), "--config=c.toml", *code, *options, "--out=run", "--json").json
    assert "Add --evaluator sklearn.svm:SVC" in cli("search", "--config=run/config.toml").err
    assert outcome_of(cli("search", "--config=run/config.toml", *code, "--json").json) == outcome_of(first)


def test_every_evaluation_can_be_read_with_sqlite_alone(cli, csv):
    frame = planted()
    result = cli(
        "search", csv(frame), "--budget=60", "--set=rf_us.trees=9", "--validate=none", "--out=run", "--json"
    ).json
    with closing(sqlite3.connect("run/evaluations.sqlite")) as database:
        rows = database.execute("SELECT kind, columns, score FROM evaluations").fetchall()
    assert sum(kind in ("subset", "sizing", "ranking") for kind, *_ in rows) == result["evaluations"]
    _, columns, score = next(row for row in rows if row[0] == "subset")
    mask = np.unpackbits(np.frombuffer(zlib.decompress(columns), np.uint8), count=12)
    assert score_subsets(frame.iloc[:, :12], frame["label"], mask, params={"rf_us.trees": 9}) == score


def reseal(run, **changes):
    description = read_sealed(run / "model.json", "model")
    write_sealed(run / "model.json", description | {"arrays": file_checksum(run / "model.npz")} | changes)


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
def test_a_tampered_model_is_an_error_even_with_its_checksum_put_right(run, change):
    with np.load(run / "model.npz") as stored:
        arrays = dict(stored) | change
    np.savez(run / "model.npz", **arrays)
    with pytest.raises(InputError, match="not the one that"):
        load_model(run)
    reseal(run)
    with pytest.raises(InputError, match="damaged"):
        load_model(run)


def test_a_stored_run_cannot_choose_what_code_runs(cli, run):
    Path("trap.py").write_text("open('sprung', 'w')")
    record = read_sealed(run / "settings.json", "run")
    for option in (
        {"plugin": ["trap.py"]},
        {"plugin": ["trap"]},
        {"evaluator": "trap.py:X"},
        {"sampler": "trap:X"},
    ):
        write_sealed(run / "settings.json", record | {"options": record["options"] | option})
        assert "only you can ask" in cli("resume", run).err
    write_sealed(
        run / "settings.json", record | {"options": record["options"] | {"scheduler": "tcp://127.0.0.1:1"}}
    )
    assert "cannot change" in cli("resume", run).err
    reseal(run, evaluator="trap.py:X")
    assert cli("predict", run, "data.csv").code == 2
    assert not Path("sprung").exists()


def flip_a_score(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE evaluations SET score = 1 WHERE rowid = 2")


def raise_format(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")


def replaced(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old, new, 1))


@pytest.mark.parametrize(
    ("file", "spoil", "command", "message"),
    [
        ("../data.csv", replaced(b"ham", b"spam"), "resume", "has changed"),
        ("../data.csv", Path.unlink, "resume", "there is no file"),
        ("evaluations.sqlite", flip_a_score, "resume", "evaluation 2 was changed"),
        ("evaluations.sqlite", lambda path: path.write_bytes(path.read_bytes()[:9000]), "resume", "damaged"),
        ("evaluations.sqlite", lambda path: path.write_bytes(b""), "resume", "damaged"),
        ("evaluations.sqlite", replaced(b"SQLite", b"broken"), "resume", "damaged"),
        ("evaluations.sqlite", Path.unlink, "resume", "it is missing"),
        ("evaluations.sqlite", raise_format, "resume", "newer fsframe"),
        ("settings.json", replaced(b'"budget": 5', b'"budget": 6'), "resume", "was changed"),
        ("settings.json", replaced(b"{", b""), "resume", "damaged"),
        ("settings.json", replaced(b'"format": 2', b'"format": 3'), "resume", "newer fsframe"),
        ("model.json", replaced(b'"format": 2', b'"format": 3'), "predict", "newer fsframe"),
        ("model.json", replaced(b"spam", b"eggs"), "predict", "was changed"),
        ("model.npz", Path.unlink, "predict", "damaged"),
        ("result.json", replaced(b'"selected"', b'"other"'), "transform", "damaged"),
        ("result.json", Path.unlink, "transform", "has not finished"),
    ],
)
def test_trouble_gets_one_line_and_leaves_the_run_as_it_is(cli, run, file, spoil, command, message):
    spoil(run / file)
    before = {each.name: each.read_bytes() for each in run.iterdir()}
    outcome = cli(command, run, *(["--budget=9"] if command == "resume" else ["data.csv"]))
    assert (outcome.code, outcome.err.count("\n"), message in outcome.err) == (2, 1, True), outcome.err
    assert {each.name: each.read_bytes() for each in run.iterdir()} == before


def test_resume_rebuilds_a_lost_model_from_data_that_has_moved(cli, run):
    before = load_model(run).predict_proba(planted(seed=1))
    (run / "model.npz").unlink()
    planted().to_csv("moved.tsv", sep="\t", index=False)
    Path("data.csv").unlink()
    assert cli("resume", run, "--data=moved.tsv").code == cli("resume", run).code == 0
    assert np.array_equal(load_model(run).predict_proba(planted(seed=1)), before)
