import time

import numpy as np
import pytest

from fsframe import PluginError, Prediction, hookimpl
from fsframe.search.stopping import Budget, Stop
from fsframe_plugins.algorithms.clonal import Clonal
from support import RowSums, planted, search_on


@pytest.mark.parametrize("budget", [1, 2, 3, 7, 20, 21, 100])
def test_the_budget_is_exact_and_repeats_are_free(budget):
    evaluator = RowSums()
    search, _ = search_on(planted(), Budget(budget), evaluator=evaluator)
    assert len(evaluator.subsets) == len(set(evaluator.subsets)) == search.evaluations == budget
    assert search.stop == Stop.BUDGET


@pytest.mark.parametrize("budget", [1, 2, 3, 7, 40])
def test_the_guide_spends_from_the_same_budget(budget):
    search, winner = search_on(planted(n_features=200), Budget(budget), guided=True, sizes=(None, 5))
    assert search.evaluations == budget
    assert len(winner) <= 5


@pytest.mark.parametrize("plugins", [[Clonal()], []], ids=["clonal", "defaults"])
def test_every_scored_subset_meets_the_limits(plugins):
    evaluator = RowSums()
    search_on(planted(60, 2000), evaluator=evaluator, plugins=plugins, include=["x7", "x1999"], sizes=(4, 5))
    assert len(evaluator.subsets) == 200
    assert all(len(subset) in (4, 5) and {7, 1999} <= set(subset) for subset in evaluator.subsets)


def test_a_fixed_size_is_searched_by_swaps():
    assert search_on(planted(n_features=30), Budget(600), sizes=(3, 3))[1] == [0, 1, 2]


def test_the_gate_repairs_proposals_and_answers_row_for_row():
    class Careless:
        @hookimpl
        def fsframe_init_population(self, search):
            return np.array([[0] * 12, [1] * 12, [1, 1] + [0] * 10, [0] * 10 + [1, 1], [1, 1] + [0] * 10])

    search, _ = search_on(planted(), Budget(4), plugins=[Careless()], sizes=(2, 3))
    assert search.population.sizes.tolist() == [2, 3, 2, 2, 2]
    assert search.population.scores[2] == search.population.scores[4] > 0.85
    assert search.population.scores[3] < 0.6


def test_a_small_space_is_exhausted():
    search, _ = search_on(planted(n_features=4), Budget(10**6))
    assert (search.evaluations, search.stop) == (15, Stop.EXHAUSTED)


def test_a_search_that_proposes_nothing_new_stops():
    class Stuck:
        @hookimpl
        def fsframe_vary(self, parents):
            return parents.masks

    search, _ = search_on(planted(), Budget(10**6), plugins=[Stuck()])
    assert (search.evaluations, search.stop) == (20, Stop.NOTHING_NEW)


def test_patience_ends_a_search_that_no_longer_gains():
    search, winner = search_on(planted(n_features=16), Budget(10**5, patience=200))
    assert search.stop == Stop.NO_GAIN
    assert search.evaluations < 1500
    assert {0, 1, 2} <= set(winner)


@pytest.mark.parametrize(("guided", "evaluations"), [(False, 1), (True, 2)])
def test_a_search_out_of_time_still_answers_within_the_limits(guided, evaluations):
    search, winner = search_on(planted(), Budget(500, deadline=time.monotonic()), guided=guided, sizes=(1, 3))
    assert (search.evaluations, search.stop) == (evaluations, Stop.TIME)
    assert 1 <= len(winner) <= 3


def test_ties_go_to_fewer_features():
    frame = planted(n_features=6).assign(x3=0.0, x4=0.0, x5=0.0)
    assert search_on(frame)[1] == [0, 1, 2]


def test_a_plugin_may_replace_the_affinity_alone():
    class CostlyFirstColumn:
        @hookimpl
        def fsframe_affinity(self, masks, scores):
            return scores - masks[:, 0]

    assert search_on(planted(n_features=5), plugins=[Clonal(), CostlyFirstColumn()])[1] == [1, 2]


class Faulty(RowSums):
    """Goes wrong for any subset that holds the first column."""

    def __init__(self, fault):
        super().__init__()
        self.fault = fault

    def prepare(self, *args):
        predict = super().prepare(*args)
        return lambda columns, fold: (self.fault if 0 in columns else Prediction._make)(
            predict(columns, fold)
        )


def test_a_nan_score_never_wins():
    evaluator = Faulty(lambda prediction: Prediction(prediction.outputs * np.nan))
    assert search_on(planted(n_features=5), evaluator=evaluator)[1] == [1, 2]


def test_an_evaluator_error_surfaces_with_its_subset():
    with pytest.raises(PluginError, match=r'"Faulty" failed .* on x0.*ZeroDivisionError') as caught:
        search_on(planted(), evaluator=Faulty(lambda _: 1 / 0))
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
