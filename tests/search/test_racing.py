import sqlite3
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import fsframe
from fsframe.evaluation.racing import Entrant
from support import RowSums, outcome_of, planted, scorer_for, table_of

OPTIONS = ("--budget=200", "--validate=none", "--json")


def kinds(run):
    with sqlite3.connect(Path(run, "evaluations.sqlite")) as database:
        return Counter(kind.split()[0] for (kind,) in database.execute("SELECT kind FROM evaluations"))


def test_a_runner_stops_at_the_first_bar_that_it_misses():
    data, columns = table_of(planted(shift=0.5)).data, np.array([0, 1, 5])
    scorer = scorer_for(data, RowSums())

    def auc(*folds):
        rows = np.concatenate([scorer.folds[fold].test for fold in folds])
        return pytest.approx(roc_auc_score(data.labels[rows], data.values[rows][:, columns].sum(axis=1)))

    finishes = scorer.race(
        [Entrant(columns, 4, thresholds) for thresholds in ((1, 0, 0), (0, 1, 0), (0, 0, 0))]
    )
    assert list(finishes) == [(auc(4), True), (auc(4, 0), True), (auc(*range(5)), False)]


def test_folds_that_share_work_are_not_asked_for_once_a_runner_is_behind():
    data, log = table_of(planted()).data, []

    class InTurn:
        def prepare(self, data, folds, seed, workers):
            def predict(columns, numbers):
                try:
                    for number in numbers:
                        log.append(number)
                        yield fsframe.Score(number)
                finally:
                    log.append("closed")

            return fsframe.AllFolds(predict)

    (finish,) = scorer_for(data, InTurn()).race([Entrant(np.array([0]), 4, (0, 3, 0))])
    assert (finish, log) == ((2, True), [4, 0, "closed"])


@pytest.mark.parametrize(
    ("algo", "evaluator", "n_rows"),
    [*((algo, "rf_us", 200) for algo in ("clonal", "ga", "sa", "aco", "random")), ("clonal", "svm", 700)],
)
def test_no_partial_score_is_taken_for_a_full_one_whatever_the_workers(cli, csv, algo, evaluator, n_rows):
    frame, choices = planted(n_rows, 30, shift=0.7), (f"--algo={algo}", f"--evaluator={evaluator}")
    result = cli("search", csv(frame), *choices, "--guide=none", "--jobs=1", "--out=run", *OPTIONS).json
    assert kinds("run")["abandoned"] > 20
    subsets = [frame.columns[:-1].isin(each["columns"]) for each in result["front"]]
    full = fsframe.score_subsets(frame.iloc[:, :-1], frame["label"], subsets, evaluator=evaluator)
    assert [each["search_score"] for each in result["front"]] == full.tolist()
    again = cli("search", "--config=run/config.toml", "--jobs=3", "--json").json
    assert outcome_of(again) == outcome_of(result) == outcome_of(cli("resume", "run", "--json").json)


@pytest.mark.parametrize(
    "option",
    [
        "--set=search.abandon=false",
        "--preset=paper",
        "--set=costs.others=1",
        "--plugin=own.py",
        "--max-features=2",
    ],
)
def test_nothing_is_abandoned_where_the_cutoff_may_not_hold(cli, csv, option):
    Path("own.py").write_text("def fsframe_suppress(offspring): return offspring.masks")
    assert cli("search", csv(planted(100, 30)), option, "--out=run", *OPTIONS).code == 0
    assert not kinds("run").keys() & {"abandoned", "raced"}


@pytest.mark.parametrize("algo", ["clonal", "sa"])
def test_an_extension_races_only_what_is_new(cli, csv, algo):
    cli("search", csv(planted(100, 30)), f"--algo={algo}", "--guide=none", "--out=run", *OPTIONS)
    before = kinds("run")
    assert cli("resume", "run", "--budget=240", "--json").json["evaluations"] == 240
    added = kinds("run") - before
    assert (added["raced"] + added["abandoned"], added["subset"]) == (40, 0)


def test_a_refused_answer_lets_go_of_the_lock_that_its_folds_hold():
    lock = threading.Lock()

    class Locking:
        def prepare(self, data, folds, seed, workers):
            def predict(columns, numbers):
                with lock:
                    yield "no prediction"

            return fsframe.AllFolds(predict)

    with pytest.raises(fsframe.PluginError) as raised:
        list(scorer_for(table_of(planted()).data, Locking()).race([Entrant(np.array([0]), 0, (0, 0, 0))]))
    assert raised.value.__cause__ is not None
    assert not lock.locked()
