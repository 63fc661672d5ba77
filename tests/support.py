"""Planted data, and an instant evaluator whose scores are known."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from fsframe import Prediction, Workers
from fsframe.data.features import Features
from fsframe.data.table import Roles, Table
from fsframe.evaluation.checked_evaluator import CheckedEvaluator
from fsframe.evaluation.folds import make_folds
from fsframe.evaluation.metrics import METRICS
from fsframe.evaluation.scorer import Scorer
from fsframe.registry.hooks import Plugin
from fsframe.registry.registry import Registry
from fsframe.search.constraints import Constraints
from fsframe.search.engine import Engine
from fsframe.search.stopping import Budget
from fsframe.studies.context import SearchContext
from fsframe.studies.search import SearchStudy
from fsframe_plugins.algorithms.clonal import Clonal

ALGORITHMS = ["clonal", "ga", "sa", "aco", "nsga2", "random", "rfe", "sffs"]
EXAMPLES = Path(__file__).parents[1] / "examples"
LOGGED = """
import os, time
from fsframe_plugins.evaluators.forest.evaluator import UndersampledForest

class Logged(UndersampledForest):
    def prepare(self, *arguments):
        predict = super().prepare(*arguments)

        def logged(columns, fold):
            if fold == 0:
                with open({log!r}, "a") as log:
                    print(os.getpid(), file=log)
                time.sleep({seconds})
            return predict(columns, fold)

        return logged

def fsframe_evaluators():
    return {{"logged": Logged}}
"""


def planted(n_rows=400, n_features=12, shift=1.5, share=0.3, seed=0):
    """Only x0, x1 and x2 tell spam from ham."""
    rng = np.random.default_rng(seed)
    is_spam = rng.permutation(n_rows) < share * n_rows
    values = rng.normal(size=(n_rows, n_features))
    values[:, :3] += shift * is_spam[:, None]
    frame = pd.DataFrame(values.round(4), columns=[f"x{n}" for n in range(n_features)])
    return frame.assign(label=np.where(is_spam, "spam", "ham"))


def messages(n_rows=300, seed=0):
    """Only "prize" and "winner" tell spam from ham."""
    rng = np.random.default_rng(seed)
    is_spam = rng.permutation(n_rows) < 0.3 * n_rows
    texts = [
        " ".join(
            [f"w{n}" for n in rng.integers(60, size=10)]
            + [word for word in ("prize", "winner") if rng.random() < 0.03 + 0.7 * spam]
        )
        for spam in is_spam
    ]
    return pd.DataFrame({"text": texts, "label": np.where(is_spam, "spam", "ham")})


def table_of(frame, **roles):
    return Table.from_frame(frame, "label", Roles(**roles), "data")


class RowSums:
    """Scores a row by the sum of the subset's columns, and records what it was asked."""

    def __init__(self):
        self.subsets = []

    def prepare(self, data, folds, seed, workers):
        def predict(columns, fold):
            if fold == 0:
                self.subsets.append(tuple(columns.tolist()))
            sums = data.values[np.ix_(folds[fold].test, columns)].sum(axis=1)
            return Prediction(np.column_stack([-sums, sums]))

        return predict


def limits_for(table, include=(), sizes=(None, None), groups=None):
    return Constraints.checked(Features.of(table.data.schema.names, groups), table.mask(include), *sizes)


def scorer_for(data, evaluator, seed=0):
    checked = CheckedEvaluator(type(evaluator).__name__, evaluator)
    return Scorer(data, make_folds(data, 5, seed), checked, METRICS["roc_auc"], seed, Workers(1))


def search_on(
    frame,
    budget=None,
    *,
    plugins=None,
    evaluator=None,
    guided=False,
    include=(),
    sizes=(None, None),
    groups=None,
    seed=0,
):
    """The finished search, and its winner's column numbers."""
    table = table_of(frame)
    scorer, limits = (
        scorer_for(table.data, evaluator or RowSums(), seed),
        limits_for(table, include, sizes, groups),
    )
    named = [Plugin(type(each).__name__, each) for each in ([Clonal()] if plugins is None else plugins)]
    engine = Engine(scorer, limits, budget or Budget(200), seed, named)
    winner, search = engine.run(guided), engine.search
    return search, np.flatnonzero(search.features.to_columns(winner.masks[0])).tolist()


def run_study(table, plan, observers=()):
    with Workers(plan.settings.jobs) as workers:
        return SearchStudy(table, plan).run(SearchContext(workers, observers))


def algorithm(name):
    return Registry().find("algorithm", name).thing()


def outcome_of(result):
    """All of a result that must not depend on when, where or in how many goes it was reached."""
    return {key: value for key, value in result.items() if key not in ("seconds", "run_dir")}


def timeless(result):
    """The same for a comparison or a tuning run."""
    if isinstance(result, list):
        return list(map(timeless, result))
    if not isinstance(result, dict):
        return result
    return {
        key: timeless(value)
        for key, value in outcome_of(result).items()
        if key not in ("config", "search_command")
    }


def start_fsframe(*arguments, **options):
    """The command line in a process of its own."""
    command = [sys.executable, "-m", "fsframe", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def write_logged_evaluator(seconds=0.0):
    """A forest that adds a line to calls.log for each subset, with its process."""
    Path("calls.log").touch()
    Path("logged.py").write_text(LOGGED.format(log=str(Path("calls.log").resolve()), seconds=seconds))
    return "--plugin=logged.py", "--evaluator=logged"


def logged_calls():
    return Path("calls.log").read_text().splitlines()
