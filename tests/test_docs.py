"""The manual's examples run, and its table of parameters is the real one."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from fsframe.search.stopping import Allowance
from fsframe.studies.settings import Plan, Settings
from support import EXAMPLES, planted, search_on

ROOT = Path(__file__).parents[1]


def run_examples(page, count=None):
    names = {"__name__": __name__}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[:count]:
        exec(example, names)
    return names


@pytest.mark.parametrize(
    ("page", "count", "name"), [("README.md", 1, "model"), ("docs/python.md", 3, "forest")]
)
def test_the_python_examples_fit_a_model(page, count, name):
    names = run_examples(page, count)
    assert (names[name].predict(names["X"]) == names["y"]).mean() > 0.95


def test_the_tutorial_runs_and_shows_the_installable_swarm():
    assert (EXAMPLES / "fsframe-pso/fsframe_pso.py").read_text() in (ROOT / "docs/plugins.md").read_text(
        "utf-8"
    )
    swarm = run_examples("docs/plugins.md")["Swarm"]()
    assert search_on(planted(n_features=12), Allowance(400), plugins=[swarm])[1] == [0, 1, 2]


@pytest.mark.parametrize("page", ["search.md", "commands.md"])
def test_the_config_examples_work(page, cli, csv):
    names = {
        "x0": "colour_red",
        "x1": "colour_blue",
        "x2": "latitude",
        "x3": "longitude",
        "x4": "mri",
        "x5": "id",
    }
    examples = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
    Path("c.toml").write_text("\n".join(examples))
    result = cli(
        "search", csv(planted().rename(columns=names)), "--config=c.toml", "--budget=20", "--json"
    ).json
    assert result["size"] < len(result["selected"])


def test_every_parameter_is_listed_with_its_default():
    section = (ROOT / "docs/commands.md").read_text("utf-8").split("## Parameters")[1].split("##")[0]
    listed = dict(re.findall(r"^\| `(\S+)` \| `?([\w.]+)", section, re.MULTILINE))
    params = Plan.resolve(Settings()).params
    actual = {f"{owner}.{key}": str(value) for owner in params for key, value in params[owner].items()}
    assert listed.keys() == actual.keys()
    assert all(
        listed[name] in (("auto", "none") if text == "None" else (text,)) for name, text in actual.items()
    )


@pytest.mark.parametrize("paper", ["clonal_forest", "centroid_feedback", "density_nbsvm", "support_vectors"])
def test_each_papers_script_prints_its_table(paper, public_table):
    command = [sys.executable, EXAMPLES / f"papers/{paper}.py", public_table("").parents[1], "--quick"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert len(re.findall(r"(?m)^\|.*\d\.\d\d", done.stdout)) >= 4
