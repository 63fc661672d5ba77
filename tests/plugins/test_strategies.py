"""What sets each strategy apart."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.feature_selection import RFE
from sklearn.linear_model import Ridge
from sklearn.metrics import mutual_info_score

from fsframe import Population, Score, Search
from fsframe.search.stopping import Budget
from fsframe_plugins.algorithms.aco.colony import AntColony
from fsframe_plugins.algorithms.aco.information import LocalImportance, mutual_information
from fsframe_plugins.algorithms.ga import Genetic
from fsframe_plugins.algorithms.nsga2 import NSGA2
from fsframe_plugins.algorithms.sa import Annealing
from fsframe_plugins.evaluators.synthetic import Synthetic
from support import RowSums, algorithm, limits_for, planted, scorer_for, search_on, table_of


class Table:
    """An evaluator from a function of the set of columns."""

    def __init__(self, score, importances=lambda columns: None):
        self.prepare = lambda *_: (
            lambda columns, fold: Score(score(set(columns.tolist())), importances(columns))
        )


def new_search(frame):
    table = table_of(frame)
    scorer, limits = scorer_for(table.data, RowSums()), limits_for(table)
    return Search(scorer, limits, Budget(1000), seed=0)


def population(masks, fitness):
    return Population(np.array(masks, bool), np.array(fitness, float), np.array(fitness, float))


def test_ga_never_loses_its_best_and_mixes_parents():
    search, _ = search_on(planted(60, 60), Budget(400), plugins=[Genetic()])
    before_last = search.history[-2].best_score
    assert search.population.scores.max() >= before_last
    parents = population([[1] * 30 + [0] * 30, [0] * 30 + [1] * 30] * 10, [0] * 20)
    children = Genetic(mutation=0).fsframe_vary(new_search(planted(60, 60)), parents)
    assert (children[:, :30].mean(), children[:, 30:].mean()) == pytest.approx((0.5, 0.5), abs=0.1)


@pytest.mark.parametrize(("evaluations", "temperature"), [(0, 1.0), (500, 0.5), (1000, 0.25)])
def test_sa_accepts_a_loss_by_the_metropolis_rule_and_cools_over_the_budget(evaluations, temperature):
    search, chains = new_search(planted(60, 2)), 2000
    search.evaluations = evaluations
    parents, worse = (
        population([[1, 0]] * chains, [0.9] * chains),
        population([[0, 1]] * chains, [0.8] * chains),
    )
    states = Annealing(heat=1, cooling=0.25).fsframe_suppress(search, parents, worse)
    assert states[:, 1].mean() == pytest.approx(np.exp(-1 / temperature), abs=0.03)


def test_aco_lays_trails_as_published():
    colony, best = AntColony(elite=3), population([[1, 0, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0]], [0.9, 0.8, 0.5])
    colony.fsframe_suppress(best, best)
    assert colony._trails == pytest.approx([0.75 + 1 + 0.75, 0.75 + 0.75, 0.75, 0.75])


def test_mutual_information_is_scikit_learns():
    levels = np.random.default_rng(0).integers(5, size=(4, 200))
    other = (levels[0] + levels[1]) // 3
    assert mutual_information(levels, other) == pytest.approx(
        [mutual_info_score(row, other) for row in levels]
    )


def test_local_importance_spurns_a_copy_of_a_chosen_column():
    frame = planted(1000, 5)
    frame["x3"] = frame["x0"]
    importance = LocalImportance(new_search(frame))
    alone, beside = importance.given(np.zeros(5, bool)), importance.given(np.arange(5) == 0)
    assert alone[3] == alone[0] > alone[4]
    assert beside[3] < beside[1] / 1000


def test_nsga2_orders_by_dominance_and_then_by_room():
    sizes, fitness = [4, 1, 2, 3, 8, 3, 9], [0.81, 0.5, 0.79, 0.8, 0.9, 0.6, 0.55]
    members = population(np.arange(9) < np.array(sizes)[:, None], fitness)
    assert NSGA2().ordered(members).fitness.tolist() == [0.5, 0.9, 0.79, 0.81, 0.8, 0.6, 0.55]


def test_nsga2_finds_the_true_front():
    worth = np.random.default_rng(0).permutation(np.append(0.5 ** np.arange(1, 7), np.full(24, -0.01)))
    evaluator = Table(lambda columns: worth[list(columns)].sum())
    search, _ = search_on(planted(10, 30), Budget(1500), plugins=[NSGA2()], evaluator=evaluator)
    assert search.front.scores == pytest.approx(1 - 0.5 ** np.arange(1, 7))


def test_sffs_drops_an_early_choice_that_plain_forward_selection_is_stuck_with():
    def score(columns):
        return (
            0.3 * (0 in columns)
            + 0.2 * len(columns & {1, 2})
            + ({1, 2} <= columns)
            - 0.35 * ({0, 1, 2} <= columns)
            + 0.01 * (3 in columns)
        )

    search, winner = search_on(
        planted(10, 8), plugins=[algorithm("sffs")], evaluator=Table(score), sizes=(None, 3)
    )
    assert (
        winner == list(max(combinations(range(8), 3), key=lambda columns: score(set(columns)))) == [1, 2, 3]
    )
    assert search.evaluations < 60


def test_rfe_keeps_what_scikit_learns_does():
    frame = planted(300, 30, shift=0.8)
    X, y = frame.drop(columns="label").to_numpy(), frame["label"] == "spam"
    evaluator = Table(len, lambda columns: np.abs(Ridge().fit(X[:, columns], y).coef_))
    _, winner = search_on(frame, plugins=[algorithm("rfe")], evaluator=evaluator, sizes=(None, 5))
    assert winner == RFE(Ridge(), n_features_to_select=5).fit(X, y).get_support(indices=True).tolist()


@pytest.mark.parametrize("evaluator", [Synthetic(4), Synthetic(3, block=3, noise=0.5), Synthetic(1, noise=1)])
def test_the_synthetic_optimum_is_the_one_subset_that_scores_1(evaluator):
    score = evaluator.prepare(table_of(planted(10, 9)).data, [], 0, None)
    subsets = [subset for size in range(1, 10) for subset in combinations(range(9), size)]
    scores = {subset: score(np.array(subset), 0).value for subset in subsets}
    optimum = {4: (1, 3, 5, 8), 3: (2, 5, 8), 1: (8,)}[evaluator.relevant]
    assert scores.pop(optimum) == 1 > max(scores.values())
