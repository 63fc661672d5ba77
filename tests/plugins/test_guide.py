from types import ModuleType

import numpy as np
import pytest

from fsframe import Guide, PluginError
from fsframe.search.engine import Engine
from fsframe.search.stopping import Budget
from fsframe_plugins.algorithms.clonal import Clonal
from fsframe_plugins.evaluators.forest.evaluator import UndersampledForest
from fsframe_plugins.guide.elimination import Elimination
from fsframe_plugins.guide.screening import rank_folds
from fsframe_plugins.guide.sizing import falling_sizes, score_step
from support import RowSums, limits_for, planted, scorer_for, search_on, table_of

WITH_AND_WITHOUT_IMPORTANCES = pytest.mark.parametrize("evaluator", [UndersampledForest, RowSums])


@WITH_AND_WITHOUT_IMPORTANCES
def test_the_guide_finds_planted_columns_among_hundreds(evaluator):
    search, winner = search_on(planted(1000, 300, shift=1.2), Budget(80), evaluator=evaluator(), guided=True)
    assert set(np.argsort(-search.guide.promise)[:3]) == {0, 1, 2}
    assert {0, 1, 2} <= set(winner)
    assert len(winner) <= 20


@WITH_AND_WITHOUT_IMPORTANCES
def test_the_scores_that_choose_the_size_do_not_leak(evaluator):
    """Ranked on all rows, the best ten of these noise columns would score about 0.9."""
    scores = []
    for seed in range(6):
        table = table_of(planted(80, 1000, shift=0, share=0.5, seed=seed))
        limits = limits_for(table, sizes=(10, 10))
        engine = Engine(scorer_for(table.data, evaluator(), seed), limits, Budget(100), seed, [])
        own = Elimination(engine.search).run(falling_sizes(10, 100, 1000, 10, False))[-1]
        scores.append([own.score, score_step(engine.search, rank_folds(engine.search)[:-1] < 10).score])
    assert np.mean(scores, axis=0) == pytest.approx([0.5, 0.5], abs=0.1)


def module_of(**hooks):
    vars(plugin := ModuleType("mine")).update(hooks)
    return plugin


def test_a_plugin_replaces_the_guide_and_cannot_overspend():
    answered = []

    def guide(search):
        answered.extend(search.evaluate(np.eye(12, dtype=bool)[::-1]))
        return Guide(-np.arange(12.0), size=99)

    plugins = [Clonal(), module_of(fsframe_guide=guide)]
    search, _ = search_on(planted(), Budget(5), plugins=plugins, guided=True, sizes=(1, 3))
    assert (len(answered), search.evaluations) == (5, 5)
    assert np.flatnonzero(search.guide.subset).tolist() == [9, 10, 11]
    assert search.leaders.scores[0] == max(each.score for each in answered)


def test_a_plugin_chooses_the_winner_among_the_scored_subsets():
    smallest = module_of(fsframe_choose=lambda search: search.front.masks[0])
    assert len(search_on(planted(), plugins=[Clonal(), smallest], guided=True)[1]) == 1
    unscored = module_of(fsframe_choose=lambda search: np.arange(40) % 2)
    with pytest.raises(PluginError, match="fsframe_choose: it returned a subset that has no score"):
        search_on(planted(n_features=40), Budget(5), plugins=[Clonal(), unscored])


def test_required_columns_survive_the_elimination():
    search, winner = search_on(planted(n_features=50), guided=True, include=["x40"], sizes=(None, 4))
    assert np.flatnonzero(search.guide.subset).tolist() == winner == [0, 1, 2, 40]


def test_a_lucky_subset_does_not_displace_the_guides():
    search, winner = search_on(planted(300, 20), Budget(200), evaluator=UndersampledForest(), guided=True)
    assert search.leaders.scores[0] > search.archive.scores(search.guide.subset[None])[0]
    assert winner == np.flatnonzero(search.guide.subset).tolist()


def test_a_clearly_better_subset_does():
    """The ranking puts two copies of one column first, and only the search sees that one is enough."""
    frame = planted(3000, 8, shift=0.8)
    frame["x0"] = frame["x3"] = frame["x0"] + 0.3 * (frame["label"] == "spam")
    search, winner = search_on(frame, guided=True, sizes=(2, 2))
    assert np.flatnonzero(search.guide.subset).tolist() == [0, 3]
    assert len({1, 2} & set(winner)) == 1


def test_a_smaller_subset_that_ties_wins():
    class Generous:
        def fsframe_guide(self):
            return Guide(np.arange(4), 4, doubling_price=0.001)

    frame = planted(800, 4, shift=0)
    frame[["x0", "x1"]] = np.sign(frame[["x0", "x1"]])
    frame["label"] = frame["x0"] == frame["x1"]
    plugins = [Clonal(), Generous()]
    search, winner = search_on(frame, plugins=plugins, evaluator=UndersampledForest(), guided=True)
    assert search.guide.subset.all()
    assert winner == [0, 1]


def test_a_small_budget_still_tries_the_largest_size():
    assert search_on(planted(n_features=500), Budget(10), guided=True, sizes=(None, 3))[1] == [0, 1, 2]


@pytest.mark.parametrize(
    "affinity", [lambda masks, scores: 100 * scores, lambda masks, scores: scores - 1e-9 * masks.sum(axis=1)]
)
def test_an_affinity_that_changes_no_order_leaves_the_guard_on(affinity):
    frame, plugin = planted(300, 20, shift=0.7), ModuleType("mine")
    plugin.fsframe_affinity = affinity
    search, winner = search_on(frame, evaluator=UndersampledForest(), guided=True, plugins=[Clonal(), plugin])
    assert (
        winner
        == np.flatnonzero(search.guide.subset).tolist()
        != np.flatnonzero(search.leaders.masks[0]).tolist()
    )


def test_a_useful_yes_or_no_column_outranks_most_continuous_noise():
    """By plain Gini gain, it would come last of all."""
    frame, rng = planted(600, 20, shift=0), np.random.default_rng(1)
    frame[["x1", "x2"]] = 1.0 * (rng.random((600, 2)) < 0.3)
    frame["label"] = frame[["x0", "x1", "x2"]] @ [2, 1.5, 1.5] + rng.normal(size=600) > 1
    search, _ = search_on(frame, evaluator=UndersampledForest(), guided=True, groups={"noise": ["x1[0-2]"]})
    assert search.ranks()[:3].max() < 7
