import json
from pathlib import Path

import pytest

from support import planted


def test_the_file_gives_options_and_the_command_line_overrides_them(cli, csv):
    Path("settings").mkdir()
    lines = [
        'algo = "ga"',
        "budget = 12",
        "max_features = 2",
        'include = ["a, b"]',
        'validate = "none"',
        'out = "run"',
    ]
    lines += ["json = true", "[ga]", "population = 5", "elite = 2", "[sa]", "chains = 1"]
    Path("settings/c.toml").write_text("\r\n".join(lines), "utf-8-sig")
    data = csv(planted().rename(columns={"x9": "a, b"}))
    result = cli("search", data, "--config=settings/c.toml", "--budget=15", "--set=ga.elite=3").json
    params = json.loads(Path("settings/run/settings.json").read_text())["params"]["ga"]
    assert (result["algo"], result["evaluations"], result["selected"][1:]) == ("ga", 15, ["a, b"])
    assert (params["population"], params["elite"]) == (5, 3)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("budjet = 5", 'Did you mean "budget"'),
        ("budget = 5.5", "--budget"),
        ("budget = [5]", "one value"),
        ("budget = ", "line 1"),
        ('plugin = ["x.py"]', "Add --plugin x.py"),
        ('evaluator = "os:system"', "Add --evaluator os:system"),
        ('scheduler = "tcp://127.0.0.1:1"', "Give it on the command line"),
        ("include = [1.5]", "names in quotes"),
        ('[feature_group]\na = ["x0"]', 'Did you mean "feature_groups"'),
        ('[feature_groups]\na = ["x0", "y*"]', '"y*" in the feature group "a" matches no'),
        ('[feature_groups]\na = ["x0", "label"]', "matches no feature column"),
        (
            '[feature_groups]\na = ["x0", "x1"]\nb = ["x1*"]',
            'column "x1" is in the feature groups "a" and "b"',
        ),
        ('[feature_groups]\nx5 = ["x0", "x1"]', "name of another column"),
    ],
)
def test_a_bad_file_gets_one_line(cli, csv, config, message):
    Path("c.toml").write_text(config + "\n")
    outcome = cli("search", csv(planted()), "--config=c.toml")
    assert (outcome.code, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err
    assert not Path("fsframe-runs").exists()
