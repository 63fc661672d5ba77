import re
from pathlib import Path

import pytest

from fsframe import InputError, load_model, score_subsets
from support import EXAMPLES, planted

HEAD = "import numpy as np\nimport fsframe\nfrom dataclasses import dataclass\n"
OFFER = "\ndef fsframe_{}s(): return {{'mine': Mine}}"
ALGORITHM, EVALUATOR = "--algo=mine", "--evaluator=mine"


@pytest.fixture
def search(cli, csv):
    def run(source, *options):
        Path("my.py").write_text(HEAD + source)
        return cli(
            "search", csv(planted(200, 6)), "--plugin=my.py", "--budget=40", "--validate=none", *options
        )

    return run


def evaluator(body):
    return f"class Mine:\n    {body}" + OFFER.format("evaluator")


@pytest.mark.parametrize("decorator", ["", "@fsframe.hookimpl\n"])
@pytest.mark.parametrize("algo", ["clonal", "sa"])
def test_one_function_overrides_that_stage_of_the_chosen_algorithm(search, decorator, algo):
    source = "def fsframe_vary(search, parents):\n    print('varied', len(parents))\n    return parents.masks"
    outcome = search(decorator + source, f"--algo={algo}", "--guide=none", "--json")
    assert f"varied {4 if algo == 'clonal' else 3}" in outcome.err  # The algorithm still selects.
    assert outcome.json["addons"] == ["my.py"]


def test_an_affinity_may_change_its_arguments_without_spoiling_the_scores(search):
    result = search(
        "def fsframe_affinity(masks, scores):\n    scores += 5 - masks[:, 0]\n    return scores", "--json"
    ).json
    assert "x0" not in result["selected"]
    assert 0.5 < result["search_score"] < 1


def test_a_file_may_define_an_algorithm_with_parameters(search, cli):
    source = (
        "@dataclass\nclass Mine:\n    '''Only one column.'''\n"
        "    column: int = fsframe.param(0, 'Which', minimum=0, maximum=5, tune=(1, 4))\n"
        "    def fsframe_init_population(self): return [np.arange(6) == self.column]\n"
        "    def fsframe_suppress(self): return []\n"
        "    def fsframe_vary(self): return []" + OFFER.format("algorithm")
    )
    result = search(source, ALGORITHM, "--set=mine.column=4", "--guide=none", "--json").json
    assert (result["selected"], result["evaluations"], result["stopped"]) == (["x4"], 1, "nothing_new")
    assert "add --algo mine" in search(source).out
    assert re.search(r"mine\.column +0 +0 to 5 +1 to 4 +Which", cli("plugins", "mine", "--plugin=my.py").out)


def test_an_evaluator_needs_only_fit(cli, csv):
    options = "--plugin", EXAMPLES / "nearest_centre.py", "--evaluator=centre", "--json"
    frame = planted(1200)
    result = cli("search", csv(frame), *options, "--budget=50").json
    assert {"x0", "x1", "x2"} <= set(result["selected"])
    assert result["validation"]["selected"] > 0.93
    assert not result["model_stored"]
    y = frame.pop("label")
    (score,) = score_subsets(frame, y, [[True] * 12], evaluator="centre", plugins=[options[1]])
    assert cli("score", "data.csv", *options).json["score"] == score


def test_a_stored_model_never_loads_its_plugin_file_unasked(search):
    source = (
        "from fsframe_plugins.evaluators.forest.evaluator import UndersampledForest as Mine"
        + OFFER.format("evaluator")
    )
    run = search(source, EVALUATOR, "--json").json["run_dir"]
    with pytest.raises(InputError, match='no evaluator "mine"'):
        load_model(run)
    assert load_model(run, plugins=["my.py"]).predict_proba(planted(5, 6)).shape == (5, 2)


def test_an_evaluator_without_a_model_is_never_called_validated(cli):
    result = cli("search", "--evaluator=synthetic", "--json").json
    assert result["selected"] == [f"pixel_{row}_7" for row in range(8)]
    assert (result["search_score"], result["validation"], result["metric"]) == (1, None, None)
    assert "trains no model" in cli("search", "--evaluator=synthetic", "--validate=holdout").err


@pytest.mark.parametrize(
    ("source", "options", "phrases"),
    [
        ("import no_such_module", [], ['"my.py" failed to load', "no_such_module", "line 4"]),
        ("def broken(:", [], ['"my.py" failed to load', "SyntaxError", "line 4"]),
        ("raise SystemExit", [], ['"my.py" failed to load']),
        ("def vary(parents): ...", [], ['"my.py" has no hook']),
        ("def fsframe_varry(parents): ...", [], ['"my.py"', "fsframe_varry", 'Did you mean "fsframe_vary"']),
        ("@fsframe.hookimpl\ndef vary(parents): ...", [], ['"my.py"', 'Did you mean "fsframe_vary"']),
        ("def fsframe_vary(parent): ...", [], ['"my.py"', "fsframe_vary", '"parent"', "search, parents"]),
        ("def fsframe_vary(self, parents): ...", [], ['"my.py"', "fsframe_vary", '"self"']),
        ("def fsframe_vary(parents): parents.masks", [], ['"my.py"', "fsframe_vary", "returned nothing"]),
        ("def fsframe_vary(parents): return parents", [], ['"my.py"', "fsframe_vary", "not its masks"]),
        ("def fsframe_vary(parents): return parents.masks[0]", [], ["fsframe_vary", "shape (6,)"]),
        ("def fsframe_vary(parents): return parents.masks / 2", [], ["fsframe_vary", "True and False"]),
        ("def fsframe_vary():\n    return 1 / 0", [], ["fsframe_vary", "ZeroDivisionError", "my.py, line 5"]),
        ("def fsframe_init_population(): return []", [], ["fsframe_init_population", "no subset"]),
        (
            "def fsframe_select(population): return population.masks",
            [],
            ["fsframe_select", "not a Population"],
        ),
        (
            "def fsframe_affinity(scores): return scores.max()",
            [],
            ["fsframe_affinity", "one number for each"],
        ),
        ("def fsframe_affinity(): ...", ["--set=costs.others=1"], ['"my.py" failed in fsframe_affinity']),
        ("def fsframe_describe(): return 3", [], ["fsframe_describe", "names to finite numbers"]),
        ("def fsframe_describe(): return {'a': np.nan}", [], ["fsframe_describe", "finite"]),
        ("def fsframe_vary(): raise SystemExit", [], ["fsframe_vary", "SystemExit"]),
        ("def fsframe_vary(): return [[0], [1, 2]]", [], ["fsframe_vary", "different lengths"]),
        ("fsframe_vary = dict", [], ["fsframe_vary as a function"]),
        ("def fsframe_observe(search): search.ranks()", [], ["fsframe_observe", "not ready"]),
        (
            "def fsframe_presets(): return {'p': {'algo': 'ga'}}",
            ["--preset=p"],
            ['"algo" is not a parameter'],
        ),
        ("def fsframe_observe(search): search.leaders.masks[:] = 0", [], ["fsframe_observe", "read-only"]),
        (
            "def fsframe_algorithms(): return [dict]",
            [],
            ['"my.py"', "fsframe_algorithms", "names to classes"],
        ),
        (
            "def fsframe_algorithms(): return {'ga': dict}",
            [],
            ['"my.py"', '"ga"', "fsframe_algorithms", "both"],
        ),
        ("def fsframe_algorithms(): return {'rf_us': dict}", ["--algo=rf_us"], ['named "rf_us"']),
        (
            "class Mine:\n    def vary(self): ..." + OFFER.format("algorithm"),
            [ALGORITHM],
            ['"mine"', "Name it fsframe_vary"],
        ),
        (
            "class Mine:\n    def fsframe_selct(self): ..." + OFFER.format("algorithm"),
            [ALGORITHM],
            ['"mine"', "selct"],
        ),
        (
            "class Mine:\n    n: int = fsframe.param(1, '')" + OFFER.format("algorithm"),
            [ALGORITHM],
            ["@dataclass"],
        ),
        (evaluator("pass"), [EVALUATOR], ['"mine"', "fit or prepare"]),
        (evaluator("def fit(self, data): ..."), [EVALUATOR], ['"mine" failed in fit', "TypeError"]),
        (evaluator("def fit(self, *_): ..."), [EVALUATOR], ['"mine" failed in fit', "predict method"]),
        (
            evaluator("def prepare(self, *_): ..."),
            [EVALUATOR],
            ['"mine" failed in prepare', "not a function"],
        ),
        (
            evaluator("def prepare(self, *_): return lambda *_: 1"),
            [EVALUATOR],
            ["on x0", "fsframe.Prediction"],
        ),
        (
            evaluator("def prepare(self, *_): return lambda *_: fsframe.Prediction(np.zeros(40))"),
            [EVALUATOR],
            ['"mine"', "shape (40,)", "40 rows by 2 classes"],
        ),
        (
            evaluator("def prepare(self, *_): return lambda *_: fsframe.Score(1, [1])"),
            [EVALUATOR],
            ["importances"],
        ),
    ],
)
def test_a_fault_names_the_plugin_and_the_hook(search, source, options, phrases):
    outcome = search(source, *options)
    assert outcome.code == 2
    assert all(phrase in outcome.err.splitlines()[-1] for phrase in phrases), outcome.err


@pytest.mark.parametrize("guide", ["auto", "none"])
def test_an_affinity_may_ask_for_ranks_and_give_its_arguments_defaults(search, guide):
    source = "def fsframe_affinity(search, masks=None): return masks @ (2.5 - search.ranks())"
    assert search(source, f"--guide={guide}", "--budget=200", "--json").json["selected"] == ["x0", "x1", "x2"]


def test_an_add_on_beside_an_algorithm_waits_to_be_asked_for(search):
    source = "class Mine:\n    def fsframe_observe(self): ..." + OFFER.format("algorithm")
    source += "\ndef fsframe_addons(): return {'extra': Mine}"
    assert search(source, ALGORITHM, "--json").json["addons"] == []
    assert search(source, ALGORITHM, "--plugin=extra", "--json").json["addons"] == ["extra"]


def test_two_files_cannot_replace_one_stage(search):
    source = "def fsframe_affinity(scores): return scores"
    Path("other.py").write_text(source)
    assert '"my.py" and "other.py" both replace fsframe_affinity' in search(source, "--plugin=other.py").err
    assert search(source, "--plugin=./my.py").code == 0


@pytest.mark.parametrize(
    ("name", "phrase"), [("gone.py", "does not exist"), ("my", 'mean "my.py"'), ("cost", 'mean "costs"')]
)
def test_a_plugin_that_is_not_there(search, name, phrase):
    assert phrase in search("def fsframe_observe(): ...", f"--plugin={name}").err
