from pathlib import Path

import optuna
import pytest

import fsframe
from fsframe.evaluation.folds import make_holdout
from support import logged_calls, planted, start_fsframe, timeless, wait_for, write_logged_evaluator

QUICK = ("--budget=8", "--json")
POOR = ("--evaluator=svm", "--set=svm.gamma=1000", "--range=svm.gamma")


def test_tuning_mends_a_poor_start_and_writes_a_config_and_a_study(cli, csv):
    options = "--trials=14", "--set=clonal.elite=3", "--range=svm.C=0.5:2", "--range=svm.gamma=0.01:1000"
    result = cli("tune", csv(planted()), *POOR, *options, "--out=run", *QUICK).json
    first, *others = result["trials"]
    assert (first["params"]["svm.gamma"], result["gained"]) == (1000, True)
    assert result["validation"]["tuned"] > 0.9 > result["validation"]["defaults"]
    assert all(
        0.5 <= each["params"]["svm.C"] <= 2 and "clonal.elite" not in each["params"] for each in others
    )
    assert "pruned" in {each["state"] for each in others}
    assert max(result["importances"], key=result["importances"].get) == "svm.gamma"
    assert (
        optuna.load_study(study_name=None, storage="sqlite:///run/optuna.sqlite").best_params
        == result["best_params"]
    )
    cli("search", "--config=run/best.toml", "--validate=none", "--out=again")
    config = Path("again/config.toml").read_text()
    assert f"gamma = {result['best_params']['svm.gamma']}" in config
    assert "elite = 3" in config


def test_no_trial_sees_the_rows_that_judge_the_winner(cli):
    frame = planted()
    rows, changed = make_holdout(fsframe.read_data(frame), 0).test, frame.copy()
    changed.loc[rows, ["x0", "x1", "x2"]] *= -1
    options = {"evaluator": "svm", "trials": 3, "budget": 8, "ranges": {"svm.kernel": ["rbf", "linear"]}}
    trials, others = (fsframe.tune(each, **options) for each in (frame, changed))
    assert trials.equals(others)
    assert others.attrs["validation"]["tuned"] < 0.2 < 0.9 < trials.attrs["validation"]["tuned"]


def test_it_says_when_nothing_was_gained(cli, csv):
    assert "Tuning gained nothing" in cli("tune", csv(planted(shift=0)), "--trials=4", "--budget=8").out


def test_a_killed_study_resumes_and_extends_to_the_same_result(cli, csv):
    code = write_logged_evaluator(0.002)
    options = csv(planted(150)), *code, "--set=logged.trees=5", *QUICK
    whole = cli("tune", *options, "--trials=10", "--jobs=1").json
    n_calls, process = len(logged_calls()), start_fsframe("tune", *options, "--trials=9", "--out=run")
    wait_for(lambda: len(logged_calls()) > 1.4 * n_calls)
    process.kill()
    process.communicate()
    assert timeless(cli("resume", "run", code[0], "--trials=10", "--json").json) == timeless(whole)


def test_another_librarys_parameters_can_be_given_ranges(cli, csv):
    options = (
        "--evaluator=sklearn.neighbors:KNeighborsClassifier",
        "--range=evaluator.n_neighbors=2:30",
        "--jobs=1",
    )
    result = cli("tune", csv(planted(120, 4)), *options, "--trials=2", "--budget=2", "--json").json
    assert result["trials"][1]["params"]["KNeighborsClassifier.n_neighbors"] in range(2, 31)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--range=clonal.elit=1:5", 'Did you mean "clonal.elite"'),
        ("--range=clonal.elite=5:1", "LOW:HIGH"),
        ("--range=clonal.elite=0:5", "at least 1"),
        ("--trials=0", "at least 1"),
    ],
)
def test_mistakes_leave_no_run(cli, csv, option, message):
    outcome = cli("tune", csv(planted()), option, "--out=run")
    assert (outcome.code, Path("run").exists()) == (2, False)
    assert message in outcome.err


def test_a_test_file_judges_the_winner_and_the_runs_config_repeats_it(cli, csv):
    options = (
        "--test",
        csv(planted(100, seed=1), "test.csv"),
        "--evaluator=svm",
        "--set=svm.C=10",
        "--trials=3",
    )
    result = cli("tune", csv(planted(150)), *options, "--out=run", *QUICK).json
    assert (result["validation"]["method"], result["validation"]["n_rows"]) == ("test", 100)
    assert timeless(cli("tune", "--config=run/config.toml", "--json").json) == timeless(result)
    Path("run/config.toml").write_text("# Mine")
    assert cli("resume", "run", "--trials=4").code == 0
    assert Path("run/config.toml").read_text() == "# Mine"
    assert "can only grow" in cli("resume", "run", "--trials=2").err
