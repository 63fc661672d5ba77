from itertools import combinations

import numpy as np
from sklearn.metrics import roc_auc_score

from fsframe import hookimpl
from fsframe.search.stopping import Budget
from fsframe_plugins.algorithms.clonal import Clonal
from support import planted, search_on


class Recorder:
    def __init__(self):
        self.generations = []

    @hookimpl(wrapper=True)
    def fsframe_suppress(self, population, parents, offspring):
        self.generations.append((population, parents, offspring))
        return (yield)


def test_generations_follow_the_paper():
    recorder = Recorder()
    search, _ = search_on(
        planted(n_features=200),
        Budget(None, generations=3),
        plugins=[Clonal(elite=7, mutations=3, newcomers=20), recorder],
    )
    assert [len(population) for population, _, _ in recorder.generations] == [20, 7 + 37 + 20, 7 + 37 + 20]
    assert search.evaluations == 3 * (20 + 37)
    assert 0.45 < recorder.generations[0][0].masks.mean() < 0.55
    for population, parents, offspring in recorder.generations:
        assert parents.scores.tolist() == sorted(population.scores, reverse=True)[:7]
        originals = parents.masks.repeat([14, 7, 5, 4, 3, 2, 2], axis=0)
        gained, lost = (offspring.masks & ~originals).sum(axis=1), (originals & ~offspring.masks).sum(axis=1)
        assert set(gained + lost) == {1, 2, 3}
        assert not np.any(gained * lost)
        assert len((population + offspring).distinct()) == len(population) + 37


def test_it_finds_the_brute_force_optimum_in_a_fraction_of_the_space():
    frame = planted(n_features=10, shift=0.6)
    X, y = frame.drop(columns="label").to_numpy(), frame["label"] == "spam"
    subsets = [list(subset) for size in range(1, 11) for subset in combinations(range(10), size)]
    optimum = max(subsets, key=lambda subset: roc_auc_score(y, X[:, subset].sum(axis=1)))
    assert sum(search_on(frame, Budget(250), seed=seed)[1] == optimum for seed in range(5)) >= 4
