"""The manual's examples run, and its table of parameters is the real one."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fsframe
from fsframe.config.plan import Plan, Settings
from fsframe.search.stopping import Budget
from support import EXAMPLES, messages, planted, search_on

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]
TUTORIAL = "docs/tutorial.md"
SHORTENED = {
    "search": ["--budget=6"],
    "compare": ["--budget=6", "--repeats=2"],
    "tune": ["--budget=6", "--trials=2"],
}
PIPELINE = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
pipeline = make_pipeline(LogisticRegression())
"""


def commands_in(page):
    """Without the synopses, and the one that needs a cluster."""
    blocks = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL))
    lines = re.findall(r"(?m)^(?:uv run )?fsframe (.*)", blocks)
    return [
        shlex.split(line, comments=True) for line in lines if not re.search(r"DATA|RUN|\[|--scheduler", line)
    ]


def run_examples(page, count=None, **names):
    names["__name__"] = __name__
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[:count]:
        exec(example, names)
    return names


@pytest.mark.parametrize(
    ("page", "count", "name"), [("README.md", 1, "model"), ("docs/python.md", 3, "forest")]
)
def test_the_python_examples_fit_a_model(page, count, name):
    names = run_examples(page, count)
    assert (names[name].predict(names["X"]) == names["y"]).mean() > 0.95


def words_and_figures(line):
    """Percentages become shares, so that one tolerance suits every figure."""
    figure = r"(\d+\.\d+(?:e-\d+)?)(%?)"
    shares = [float(digits) / (100 if percent else 1) for digits, percent in re.findall(figure, line)]
    return re.sub(figure, "#", line).replace("■", "").split(), shares


def test_the_tutorial_prints_what_it_shows(cli, capsys):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / TUTORIAL).read_text("utf-8"), re.DOTALL)
    names, printed = {}, ""
    for language, block in blocks:
        if language == "python":
            exec(block, names)
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = cli(*shlex.split(block)[1:]).out
        else:
            lines = [words_and_figures(line) for line in printed.splitlines()]
            for words, figures in map(words_and_figures, block.splitlines()):
                assert (words, pytest.approx(figures, abs=0.02)) in lines, printed
    assert [language for language, _ in blocks].count("text") == 5


def test_the_plugin_tutorial_runs_and_shows_the_installable_swarm():
    assert (EXAMPLES / "fsframe-pso/fsframe_pso.py").read_text() in (ROOT / "docs/plugins.md").read_text(
        "utf-8"
    )
    swarm = run_examples("docs/plugins.md")["Swarm"]()
    assert search_on(planted(n_features=12), Budget(400), plugins=[swarm])[1] == [0, 1, 2]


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


@pytest.fixture
def named_files(cli, csv):
    """Whatever the manual's commands name."""
    table, posts = planted(100, 4), messages(100).assign(user=range(100))
    for name in ("data.csv", "a.csv", "b.csv"):
        csv(table, name)
    csv(table.assign(id=1), "new.csv")
    csv(table.rename(columns={"label": "churned"}), "your.csv")
    csv(posts.rename(columns={"text": "body"}).assign(subject="hello"), "mail.csv")
    csv(posts.rename(columns={"text": "tags"}).assign(title="hello"), "posts.csv")
    for text, label, number in posts.to_numpy():
        Path("pages", label).mkdir(parents=True, exist_ok=True)
        Path("pages", label, str(number)).write_text(text)
    tutorial = (ROOT / "docs/plugins.md").read_text("utf-8")
    for name, source in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", tutorial, re.DOTALL):
        Path(name).write_text(source)
    Path("mine.py").write_text(
        (EXAMPLES / "fsframe-pso/fsframe_pso.py").read_text().replace('"pso"', '"mine"')
    )
    Path("models.py").write_text(PIPELINE)
    shutil.copytree(EXAMPLES, "examples")


@pytest.mark.parametrize("page", [page for page in PAGES if commands_in(page) and page != TUTORIAL])
def test_the_commands_in_the_manual_run(page, cli, named_files):
    if page in ("README.md", "docs/predicting.md"):
        cli(
            "search",
            "data.csv",
            "--validate=none",
            "--out",
            "fsframe-runs/NAME" if page == "README.md" else "run",
        )
    for command in commands_in(page):
        outcome = cli(*command, *SHORTENED.get(command[0], ()), *["--trials=3"] * ("--trials" in command))
        assert outcome.code == 0, (command, outcome.err)


@pytest.mark.parametrize("page", ["text", "comparing", "tuning", "predicting", "hooks"])
def test_the_other_python_examples_run(page, cli, csv, capsys):
    cli("search", csv(frame := planted(100, 4), "new.csv"), "--validate=none", "--out=run")
    names = run_examples(f"docs/{page}.md", fsframe=fsframe, frame=frame)
    assert capsys.readouterr().out or names.keys() & {"scored", "EveryOther"}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8")):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
