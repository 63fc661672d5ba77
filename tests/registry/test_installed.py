import re
from pathlib import Path

import pytest

from support import ALGORITHMS

QUICK = "search", "--evaluator=synthetic", "--budget=50", "--json"


@pytest.fixture
def install(monkeypatch, tmp_path, request):
    """Lay a package out as an installer would."""

    def add(source):
        module = re.sub(r"\W", "_", request.node.name)
        info = tmp_path / "site" / "extra-1.2.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: extra\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[fsframe]\nmine = {module}\n")
        (info.parent / f"{module}.py").write_text(source)
        monkeypatch.syspath_prepend(info.parent)

    return add


def test_the_list_and_the_parameters(cli):
    listed = cli("plugins").out
    assert all(
        re.search(rf"^ +{name} +fsframe \d", listed, re.M)
        for name in [*ALGORITHMS, "rf_us", "costs", "paper"]
    )
    assert re.search(r"clonal\.beta +2\.0 +0\.5 to 1000 +0\.5 to 4\.0", cli("plugins", "clonal").out)
    assert 'Did you mean "clonal"' in cli("plugins", "clonl").err
    for name in [*(each["name"] for each in cli("plugins", "--json").json["plugins"]), "search"]:
        assert cli("plugins", name).code == cli("plugins", name, "--json").code == 0


def test_an_entry_point_is_enough(cli, install):
    install(
        Path(__file__)
        .parents[2]
        .joinpath("examples/fsframe-pso/fsframe_pso.py")
        .read_text()
        .replace('"pso"', '"swarm"')
    )
    assert re.search(r"swarm +extra 1\.2 +Binary particle", cli("plugins").out)
    assert cli(*QUICK, "--algo=swarm", "--set=swarm.particles=5").json["evaluations"] == 50
    assert cli(*QUICK, "--algo=swarm", "--plugin=mine").code == 0


def test_an_installed_stage_changes_only_the_searches_that_ask_for_it(cli, install):
    install("def fsframe_affinity(masks, scores): return -masks.sum(axis=1)")
    assert cli(*QUICK).json["size"] > cli(*QUICK, "--plugin=mine").json["size"] == 1


@pytest.mark.parametrize(
    "source", ["import nowhere", "def fsframe_algoritms(): ...", "raise SystemExit(1)", "1 +"]
)
def test_a_broken_plugin_stops_only_those_who_use_it(cli, install, source):
    install(source)
    assert cli(*QUICK).code == 0
    assert 'Problem: the plugin "mine"' in cli("plugins").out
    for arguments in ((*QUICK, "--algo=mine"), (*QUICK, "--plugin=mine"), ("plugins", "mine")):
        assert 'the plugin "mine"' in cli(*arguments).err


def test_a_clash_stops_only_those_who_use_the_name(cli, install):
    install("def fsframe_algorithms(): return {'ga': dict}")
    assert cli(*QUICK).code == 0
    assert re.search(r'"mine" \(extra 1\.2\) and "ga" \(fsframe .*\) both', cli(*QUICK, "--algo=ga").err)
    assert "both offer" in cli("plugins").out


def test_a_package_does_not_clash_with_itself(cli, install):
    install("def fsframe_presets(): return {'quick': {'ga.elite': 1}}")
    assert (
        "Parameters for ga do not apply" in cli(*QUICK, "--plugin=mine", "--preset=quick").json["notes"][-1]
    )
