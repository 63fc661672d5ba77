from pathlib import Path

import numpy as np
import pytest

from support import planted


@pytest.fixture
def search(cli, csv):
    """x0 has a copy, x3, that is a little worse."""
    frame = planted(1200, 8)
    frame["x3"] = frame["x0"] + np.random.default_rng(1).normal(scale=0.2, size=1200)

    def run(config, *options):
        Path("c.toml").write_text(config)
        return cli("search", csv(frame), "--config=c.toml", "--budget=120", *options)

    return run


@pytest.mark.parametrize(("dear", "cheap"), [("x0", "x3"), ("x3", "x0")])
def test_the_cheaper_of_two_copies_is_kept(search, dear, cheap):
    result = search(f"[costs]\nothers = 1\n[costs.columns]\n{dear} = 50", "--json").json
    assert result["selected"] == sorted([cheap, "x1", "x2"])
    assert (result["figures"], result["addons"]) == ({"cost": 3}, ["costs"])
    assert all(
        point["figures"]["cost"] == point["size"] + 49 * (dear in point["columns"])
        for point in result["front"]
    )


def test_the_rate_decides_whether_a_useful_column_pays(search):
    costs = "[costs]\nrate = {}\ncolumns = {{x1 = 100}}"
    assert "x1" in search(costs.format(0.00001), "--json").json["selected"]
    assert "x1" not in search(costs.format(0.01), "--json").json["selected"]


def test_a_group_with_a_cost_of_its_own_pays_it_once(search):
    config = '[feature_groups]\na = ["x0", "x3"]\nb = ["x1", "x2"]\n'
    config += "[costs]\nrate = 0\ncolumns = {a = 7, x1 = 1, x2 = 2}"
    assert ", cost 10\n" in search(config).out


def test_costs_add_to_an_affinity_of_the_users_own(search):
    Path("mine.py").write_text("def fsframe_affinity(masks, scores): return scores - masks[:, 1]")
    selected = search("[costs]\nrate = 1\ncolumns = {x2 = 1}", "--plugin=mine.py", "--json").json["selected"]
    assert not {"x1", "x2"} & set(selected)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("[costs.columns]\nx00 = 1", 'Did you mean "x0"'),
        ("[costs.columns]\nx0 = -1", "costs.columns.x0 must be at least 0"),
        ('[costs.columns]\nx0 = "dear"', "must be a number"),
        ("[costs]\nrate = 1", "nothing to charge for"),
    ],
)
def test_bad_costs_are_refused(search, config, message):
    outcome = search(config)
    assert outcome.code == 2
    assert message in outcome.err
