import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fsframe
from support import logged_calls, messages, planted, start_fsframe, timeless, wait_for, write_logged_evaluator

QUICK = ("--repeats=3", "--budget=30", "--json")
WORST = """
import numpy as np
class Worst:
    def fsframe_affinity(self, masks, scores):
        return -scores
def fsframe_algorithms():
    return {"worst": Worst}
"""


def test_every_strategy_gets_the_budget_beside_random_and_all_features(cli, csv):
    result = cli("compare", csv(planted()), "--algo=clonal,ga,ga:population=5", "--out=run", *QUICK).json
    assert list(result["algorithms"]) == ["clonal", "ga", "ga:population=5", "random"]
    assert {each["evaluations"] for each in result["algorithms"].values()} == {30}
    assert result["all_features"]["score"] > 0.9
    means = pd.read_csv("run/repeats.csv").groupby("strategy")["score"].mean()
    assert pd.read_csv("run/summary.csv", index_col="strategy")["score"].to_dict() == pytest.approx(
        means.to_dict()
    )
    assert means["ga"] == pytest.approx(result["algorithms"]["ga"]["score"])
    assert timeless(cli("compare", "--config=run/config.toml", "--json").json) == timeless(result)


def test_a_real_difference_is_called_real(cli, csv):
    Path("worst.py").write_text(WORST)
    options = (
        "--algo=clonal,worst",
        "--plugin=worst.py",
        "--guide=none",
        "--repeats=5",
        "--budget=40",
        "--json",
    )
    result = cli("compare", csv(planted()), *options).json
    real = {(each["better"], each["worse"]) for each in result["datasets"][0]["differences"] if each["real"]}
    assert ("clonal", "worst") in real
    assert ("clonal", "random") not in real
    assert "beat worst" in result["verdict"]


def test_on_noise_the_unseen_score_is_chance_and_the_gap_shows(cli, csv):
    options = "--algo=ga", "--guide=none", "--evaluator=svm", "--repeats=8", "--budget=150", "--json"
    row = cli("compare", csv(planted(160, 30, shift=0)), *options).json["algorithms"]["ga"]
    assert row["interval"][0] < 0.5 < row["interval"][1]
    assert row["gap"] > 0.1


def test_shared_evaluations_are_made_once_but_charged_to_all(cli, csv):
    options = (
        csv(planted(200)),
        *write_logged_evaluator(0.02),
        "--repeats=1",
        "--budget=30",
        "--jobs=1",
        "--json",
    )
    alone = cli("compare", "--algo=random", *options).json["algorithms"]["random"]
    n_alone = len(logged_calls())
    behind = cli("compare", "--algo=ga,sa,random", *options).json["algorithms"]["random"]
    assert len(logged_calls()) - n_alone < 2.5 * n_alone
    assert timeless(behind) == timeless(alone)
    assert behind["seconds"] >= 30 * 0.02  # The evaluator sleeps that long, so no load can break this.


def test_a_killed_comparison_resumes_to_the_same_result(cli, csv):
    code = write_logged_evaluator(0.005)
    options = csv(planted(200)), *code, "--algo=ga", *QUICK
    whole = cli("compare", *options, "--jobs=1").json
    n_calls, process = len(logged_calls()), start_fsframe("compare", *options, "--out=run")
    wait_for(lambda: len(logged_calls()) > 1.6 * n_calls)
    process.kill()
    process.communicate()
    assert "--plugin" in cli("resume", "run").err
    assert timeless(cli("resume", "run", code[0], "--json").json) == timeless(whole)
    assert logged_calls()[n_calls:].count(str(os.getpid())) < 0.7 * n_calls


def test_python_takes_several_frames_and_returns_one(cli):
    frame = fsframe.compare(
        messages(), messages(seed=1), text="text", algo=["ga", "ga"], evaluator="nbsvm", repeats=2, budget=20
    )
    assert (
        frame.groupby("data")["strategy"].apply(set).tolist()
        == [{"ga", "ga (2)", "random", "all features"}] * 2
    )
    assert np.mean(list(frame.attrs["ranks"]["mean"].values())) == 2.5
    assert frame.equals(fsframe.report(frame.attrs["run_dir"]))
    assert frame.attrs == json.loads(Path(frame.attrs["run_dir"], "result.json").read_text())


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--algo=gaa", 'Did you mean "ga"'),
        ("--algo=ga:50", "as in ga:population=50"),
        ("--algo=ga:rf_us.trees=5", "which all must share"),
        ("--repeats=0", "at least 1"),
        ("--evaluator=synthetic", "trains no model"),
        ("data.csv", "named twice"),
    ],
)
def test_mistakes_leave_no_run(cli, csv, option, message):
    outcome = cli("compare", csv(planted()), option, "--out=run")
    assert (outcome.code, Path("run").exists()) == (2, False)
    assert message in outcome.err
