"""The manual's examples run and print what it shows, and its table of parameters is the real one."""

import io
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest

import fsframe
from fsframe.config.plan import Plan, Settings
from fsframe.search.stopping import Budget
from support import EXAMPLES, messages, planted, search_on

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]
TUTORIAL = "docs/tutorial.md"
PLUGIN_TUTORIAL = "docs/plugins.md"
SHORTENED = {
    "search": ["--budget=6"],
    "explain": ["--resamples=2"],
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


def words_and_figures(line):
    """Percentages become shares, so that one tolerance suits every figure."""
    figure = r"(\d+\.\d+(?:e-\d+)?)(%?)"
    shares = [float(digits) / (100 if percent else 1) for digits, percent in re.findall(figure, line)]
    return re.sub(figure, "#", line).replace("■", "").split(), shares


def lines_of(text):
    return [words_and_figures(line) for line in text.splitlines() if line.strip()]


def assert_shown(shown, printed, is_excerpt=False):
    expected = [(words, pytest.approx(figures, abs=0.02)) for words, figures in lines_of(shown)]
    lines = lines_of(printed)
    is_same = all(line in lines for line in expected) if is_excerpt else lines == expected
    assert is_same, f"The page shows:\n{shown}\nThe example prints:\n{printed}"


def run_examples(page, cli=None, **names):
    """Run a page's snippets in one namespace, and return it.

    A Python snippet must print exactly the text block right under it, or nothing if there is none. With
    `cli`, commands run too, and every other text block is an excerpt of the last command's output.
    """
    names["__name__"], printed = __name__, ""
    blocks = r"```(\w+)\n(.*?)```(?:\s*```text\n(.*?)```)?"
    for language, block, shown in re.findall(blocks, (ROOT / page).read_text("utf-8"), re.DOTALL):
        if language == "python":
            with redirect_stdout(io.StringIO()) as output:
                exec(block, names)
            assert_shown(shown, output.getvalue())
        elif cli and language == "sh":
            printed = cli(*shlex.split(block)[1:]).out
            assert_shown(shown, printed, is_excerpt=True)
        elif cli:
            assert_shown(block + shown, printed, is_excerpt=True)
    return names


def test_the_readme_prints_what_it_shows_and_fits_a_model():
    names = run_examples("README.md")
    assert (names["model"].predict(names["X"]) == names["y"]).mean() > 0.95


def test_the_tutorial_prints_what_it_shows(cli):
    assert set(run_examples(TUTORIAL, cli)["model"].columns) == {"sensor_3", "sensor_17", "shift"}


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if "```python" in (ROOT / page).read_text("utf-8")
        and page not in ("README.md", TUTORIAL, PLUGIN_TUTORIAL)
    ],
)
def test_the_other_python_examples_print_what_they_show(page, cli, csv):
    searched = cli("search", csv(frame := planted(100, 4), "new.csv"), "--validate=none", "--out=run")
    assert searched.code == 0, searched.err
    run_examples(page, fsframe=fsframe, frame=frame)


@pytest.mark.parametrize(
    ("snippet", "shown"),
    [
        ("print('AUC 0.9')", None),
        ("print('AUC 0.9')", "AUC 0.8"),
        ("print('AUC 0.9')", "F1 0.9"),
        ("print('AUC 0.9'); print('more')", "AUC 0.9"),
        ("pass", "AUC 0.9"),
    ],
)
def test_output_that_is_missing_or_stale_fails(snippet, shown, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```python\n{snippet}\n```\n\n" + (f"```text\n{shown}\n```\n" if shown else ""))
    with pytest.raises(AssertionError, match="The page shows"):
        run_examples(page)


def test_the_plugin_tutorial_runs_and_shows_the_installable_swarm():
    source = (EXAMPLES / "fsframe-pso/fsframe_pso.py").read_text()
    assert source in (ROOT / PLUGIN_TUTORIAL).read_text("utf-8")
    swarm = run_examples(PLUGIN_TUTORIAL)["Swarm"]()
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
    tutorial = (ROOT / PLUGIN_TUTORIAL).read_text("utf-8")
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


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8")):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
