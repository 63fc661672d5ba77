import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fsframe import score_subsets
from support import planted


def test_the_demo_runs_with_no_file(cli):
    outcome = cli("search", "--algo", "clonal", "--evaluator", "rf_us", "--budget", 40)
    assert outcome.code == 0
    assert "demo" in outcome.out
    assert 'positive class "eight" (174 against 1,623)' in outcome.out


def test_the_summary_and_the_json_tell_the_same_story(cli, csv):
    arguments = "search", csv(planted(1200)), "--budget", 60
    summary, result = cli(*arguments), cli(*arguments, "--json").json
    validation = result["validation"]
    assert {"x0", "x1", "x2"} <= set(result["selected"])
    assert (result["n_rows"], result["n_features"], result["evaluations"]) == (1200, 12, 60)
    assert (result["target"], result["positive"], validation["method"]) == ("label", "spam", "holdout")
    assert json.loads(Path(result["run_dir"], "result.json").read_text()) == result
    assert result["verdict"] in summary.out
    for name in result["selected"]:
        assert re.search(rf"{name} +{result['importances'][name]:.1%}", summary.out)
    for key in ("selected", "all_features", "random_subsets"):
        low, high = validation["intervals"][key]
        assert low < validation[key] < high
        assert f"{validation[key]:.3f}  {low:.3f} to {high:.3f}" in summary.out
    assert f"{result['search_score']:.3f}" not in summary.out
    assert re.search(r"60/60 evaluations, [\d.]+/s, best 0\.\d+, size \d+", summary.err)


def test_limits_and_roles_hold(cli, csv):
    rows = np.arange(1200)
    frame = planted(1200).assign(w=1 + rows % 3, site=rows // 5, day=rows // 10)
    limits = "--include=x7", "--exclude=x0,x9", "--min-features=2", "--max-features=3", "--budget=40"
    roles = "--weights=w", "--groups=site", "--order-by=day", "--positive=ham", "--metric=f1", "--folds=3"
    result = cli("search", csv(frame), *limits, *roles, "--time=10m", "--set=clonal.elite=3", "--json").json
    assert result["selected"] == ["x1", "x2", "x7"]
    assert (result["n_features"], result["positive"], result["validation"]["metric"]) == (10, "ham", "f1")
    assert json.loads(Path(result["run_dir"], "settings.json").read_text())["params"]["clonal"]["elite"] == 3


def test_ordering_shows_a_rule_that_has_stopped_holding(cli, csv):
    frame = planted(1200, 4, share=0.5).assign(day=np.arange(1200))
    frame.loc[900:, "label"] = frame["label"].map({"spam": "ham", "ham": "spam"})
    result = cli("search", csv(frame.sample(frac=1, random_state=0)), "--order-by=day", "--json").json
    assert result["search_score"] > 0.9
    assert result["validation"]["selected"] < 0.1


def test_without_validation_no_score_is_shown(cli, csv):
    arguments = "search", csv(planted()), "--budget=10", "--validate=none"
    assert cli(*arguments, "--json").json["validation"] is None
    assert "Not validated" in cli(*arguments).out
    assert "roc_auc" not in cli(*arguments).out


def test_score_agrees_with_python(cli, csv):
    frame = planted()
    result = cli("score", csv(frame), "--features=x4,x0", "--seed=3", "--metric=mcc", "--json").json
    y = frame.pop("label")
    (expected,) = score_subsets(frame, y, frame.columns.isin(["x0", "x4"]), scoring="mcc", random_state=3)
    assert (result["score"], result["metric"]) == (expected, "matthews_corrcoef")


def test_names_stay_text_in_the_terminal(cli, csv):
    frame = planted().rename(columns={"x0": "[red]a[/red]", "x1": "\x1b[2Jb", "x2": ":smile:, c"})
    outcome = cli("search", csv(frame), "--budget=30", "--validate=none", '--include=":smile:, c"')
    assert all(name in outcome.out for name in ("[red]a[/red]", r"\x1b[2Jb", ":smile:, c"))
    assert "\x1b" not in outcome.out + cli("search", "data.csv", "--target=\x1b[2J").err


def test_help_imports_no_numerical_library():
    code = "import sys; from fsframe.cli.main import main; main(['search', '--help']); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "--budget" in words
    assert not {"sklearn", "numba", "numpy", "pandas"} & set(words.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("dta.csv", 'Did you mean "data.csv"?'),
        ("data.csv --target lable", 'column "lable" is not in data.csv. Did you mean "label"?'),
        ("data.csv --include x111", 'Did you mean "x11"?'),
        ("data.csv --exclude X3", 'Did you mean "x3"?'),
        ("data.csv --positive spm", 'Did you mean "spam"?'),
        ("data.csv --algo clonl", 'Did you mean "clonal"?'),
        ("data.csv --evaluator rfus", 'Did you mean "rf_us"?'),
        ("data.csv --preset papers", 'Did you mean "paper"?'),
        ("data.csv --metric acuracy", 'Did you mean "accuracy"?'),
        ("data.csv --validate nestd", 'Did you mean "nested"?'),
        ("data.csv --guide non", 'Did you mean "none"?'),
        ("data.csv --budgt 5", "--budget"),
        ("data.csv --set clonal.elit=3", 'Did you mean "elite"?'),
        ("data.csv --set clonl.elite=3", 'Did you mean "clonal"?'),
        ("data.csv --set elite=3", "plugin's name"),
        ("data.csv --set clonal.elite", "PLUGIN.PARAM=VALUE"),
        ("data.csv --set clonal.elite=0", "at least 1"),
        ("data.csv --set clonal.beta=nan", "must be a number"),
        ("data.csv --set rf_us.trees=many", "whole number"),
        ("data.csv --budget 0", "at least 1"),
        ("data.csv --budget many", "--budget"),
        ("data.csv --time soon", "such as 90s"),
        ("data.csv --seed -1", "0 or more"),
        ("data.csv --jobs 0", "cannot be 0"),
        ("data.csv --folds 1", "at least 2"),
        ("data.csv --folds 31", 'class "spam" has 30 rows, too few for 31 folds. Use --folds 30'),
        ("data.csv --min-features 5 --max-features 2", "is above"),
        ("data.csv --min-features 50", "has 13 features"),
        ("data.csv --include x0,x1 --max-features 1", "names 2 features"),
        ("data.csv --include x0 --exclude x0", "is excluded"),
        ("data.csv --include label", "is the target"),
        ("data.csv --target same", "only one class"),
        ("data.csv --target x0 --evaluator rf_us", "does not suit regression. Use --evaluator with rf"),
        ("data.csv --target x0 --task classification", "looks like a quantity"),
        ("data.csv --weights x0", "0 or more"),
        ("data.csv --groups half", "2 groups, too few"),
        ("data.csv --order-by half", "set aside for validation"),
        ("data.csv --encoding hex", "no encoding"),
        ("data.csv --order-by same", "numbers or dates"),
        ("data.csv --test data.csv --validate nested", "contradicts"),
        ("data.csv --test data.csv", "every row of data.csv is also a training row"),
        ("data.csv --out data.csv", "already exists"),
        ("data.csv --out data.csv/run", "cannot be written"),
        ("data.csv --encoding klingon", "no encoding"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(cli, csv, tmp_path, arguments, message):
    csv(planted(100).assign(same="a", half=np.arange(100) % 2))
    outcome = cli("search", *arguments.split(), "--json")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert outcome.err.startswith("error: ")
    assert message in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]
