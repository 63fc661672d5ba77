"""What must hold whichever strategy runs."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fsframe.config.plan import Plan, Settings
from fsframe.registry.registry import Registry
from fsframe.search.stopping import Budget, Stop
from fsframe.testing import check_algorithm
from fsframe_plugins.evaluators.synthetic import Synthetic
from support import ALGORITHMS, RowSums, algorithm, planted, run_study, search_on, table_of

EVERY = pytest.mark.parametrize("name", ALGORITHMS)
HEURISTICS = pytest.mark.parametrize("name", ["clonal", "ga", "sa", "aco"])
GUIDED_OR_NOT = pytest.mark.parametrize("guided", [False, True], ids=["blind", "guided"])


class Judged:
    """Records every subset that could win."""

    def __init__(self):
        self.masks = []

    def fsframe_affinity(self, search, masks):
        self.masks.extend(search.features.to_columns(masks))
        return (yield)


def test_these_are_all_the_built_ins():
    entries = Registry().entries
    built_in = [o.name for o in entries if o.kind == "algorithm" and o.source.origin.startswith("fsframe ")]
    assert sorted(built_in) == sorted(ALGORITHMS)


@EVERY
def test_it_passes_the_conformance_suite(name):
    check_algorithm(name)


@EVERY
@GUIDED_OR_NOT
def test_a_cap_of_five_holds_among_2000_columns_from_the_start(name, guided):
    evaluator, judged = RowSums(), Judged()
    plugins = [algorithm(name), judged]
    search, winner = search_on(
        planted(40, 2000),
        Budget(100),
        evaluator=evaluator,
        plugins=plugins,
        sizes=(None, 5),
        guided=guided,
    )
    assert max(np.sum(judged.masks, axis=1)) <= 5 >= len(winner)
    assert len(search.archive) >= (5 if name == "rfe" else 50)
    if name != "rfe" and not guided:  # Elimination has to pass through the larger sizes.
        assert max(map(len, evaluator.subsets)) <= 5


@EVERY
@GUIDED_OR_NOT
def test_required_columns_stay_and_groups_move_together(name, guided):
    judged, groups = Judged(), {"trio": ["x0", "x4", "x5"], "pair": ["x1?"]}
    search_on(
        planted(100),
        Budget(80),
        plugins=[algorithm(name), judged],
        guided=guided,
        include=["x10"],
        groups=groups,
    )
    masks = np.array(judged.masks)
    assert masks[:, [10, 11]].all()
    assert (masks[:, [4, 5]] == masks[:, [0]]).all()
    assert len(np.unique(masks, axis=0)) > 5


@EVERY
def test_the_options_reach_it(name, cli, csv, tmp_path):
    (tmp_path / "groups.toml").write_text('[feature_groups]\ng = ["x1", "x8", "x9"]')
    limits = "--include=x7,g", "--exclude=x0,x9", "--max-features=3", "--config=groups.toml"
    result = cli(
        "search", csv(planted()), f"--algo={name}", *limits, "--budget=40", "--validate=none", "--json"
    ).json
    assert (result["selected"], result["size"]) == (["x1", "x2", "x7", "x8"], 3)


@EVERY
def test_a_result_no_better_than_random_is_called_that(name, cli, csv):
    frame = planted(1200, 6, shift=3)
    frame[["x1", "x2", "x3", "x4", "x5"]] = np.tile(frame[["x0"]], 5)
    outcome = cli(
        "search", csv(frame), f"--algo={name}", "--budget=15", "--max-features=3", "--set=rf_us.trees=2"
    )
    assert "Random subsets" in outcome.out
    assert "no better than a random subset" in outcome.out


@EVERY
@GUIDED_OR_NOT
@pytest.mark.parametrize("budget", [1, 5, 33])
def test_the_budget_is_exact(name, guided, budget):
    evaluator, counts = RowSums(), []

    class Counter:
        def fsframe_observe(self):
            counts.append(len(evaluator.subsets))

    plugins = [algorithm(name), Counter()]
    search, _ = search_on(
        planted(60, 100), Budget(budget), plugins=plugins, evaluator=evaluator, guided=guided
    )
    assert counts[-1] == search.evaluations == budget


@EVERY
def test_each_run_of_a_job_has_its_own_time_and_stops_when_it_is_up(name):
    settings = Settings(algo=name, evaluator="synthetic", seconds=1e-9, budget=10**6)
    studies = [run_study(table_of(planted(60, 100)), Plan.resolve(settings)) for _ in range(2)]
    assert [(each.selection.stop, each.selection.evaluations) for each in studies] == [(Stop.TIME, 2)] * 2


@EVERY
@GUIDED_OR_NOT
def test_four_columns_end_the_search(name, guided):
    search, winner = search_on(planted(n_features=4), Budget(10**6), plugins=[algorithm(name)], guided=guided)
    assert search.stop == (Stop.NOTHING_NEW if name in ("rfe", "sffs") else Stop.EXHAUSTED)
    assert winner == [0, 1, 2]


@EVERY
def test_threads_change_nothing(name):
    one, three = (
        run_study(
            table_of(planted(100)), Plan.resolve(Settings(algo=name, budget=70, validate="none", jobs=jobs))
        )
        for jobs in (1, 3)
    )
    assert one.selection.history == three.selection.history
    assert np.array_equal(one.selection.masks, three.selection.masks)


@cache
def best_scores(name, guided):
    frame, evaluator = planted(10, 80), Synthetic(hints=1)
    searches = (
        search_on(
            frame, Budget(300), plugins=[algorithm(name)], evaluator=evaluator, guided=guided, seed=seed
        )[0]
        for seed in range(4)
    )
    return np.array([search.leaders.scores[0] for search in searches])


@HEURISTICS
@GUIDED_OR_NOT
def test_it_beats_random_at_an_equal_budget(name, guided):
    assert best_scores(name, guided).mean() > best_scores("random", guided).mean() + 0.01


@cache
def twelve_columns():
    frame = planted(200, shift=0.4)
    X, y = frame.drop(columns="label").to_numpy(), frame["label"] == "spam"
    subsets = (np.arange(1, 2**12)[:, None] >> np.arange(12) & 1).astype(bool)
    rank_sums = pd.DataFrame(X @ subsets.T).rank()[y].sum()
    return frame, roc_auc_score(y, X @ subsets[rank_sums.argmax()])


@HEURISTICS
def test_it_visits_the_brute_force_optimum_in_a_quarter_of_the_space(name):
    frame, optimum = twelve_columns()
    searches = [search_on(frame, Budget(1024), plugins=[algorithm(name)], seed=seed)[0] for seed in range(3)]
    assert sum(search.leaders.scores[0] == pytest.approx(optimum) for search in searches) >= 2
