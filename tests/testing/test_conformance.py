"""The suite passes sound plugins, and each of its checks catches a faulty one."""

import runpy
import time
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest

from fsframe import Prediction
from fsframe.testing import check_algorithm, check_evaluator
from fsframe_plugins.evaluators.forest.evaluator import UndersampledForest
from support import EXAMPLES

Centre = runpy.run_path(EXAMPLES / "nearest_centre.py")["NearestCentre"]


@pytest.mark.parametrize("evaluator", ["rf_us", "synthetic", Centre])
def test_sound_evaluators_pass(evaluator):
    check_evaluator(evaluator)


def test_the_tutorials_swarm_passes():
    check_algorithm(runpy.run_path(EXAMPLES / "fsframe-pso/fsframe_pso.py")["Swarm"], {"particles": 10})


class Unseeded:
    def fsframe_vary(self, parents):
        return np.random.default_rng().random(parents.masks.shape) < 0.5


class Reseeding:
    def fsframe_observe(self):
        np.random.seed(time.monotonic_ns() % 2**32)  # noqa: NPY002


class Cheating:
    def fsframe_suppress(self, search, offspring):
        search.evaluations = 0
        return offspring.masks


class Unbound:
    def fsframe_init_population(self, search):
        search.limits.required[:] = False
        return search.moves.first(5)


class Insistent:
    def fsframe_vary(self, search, parents):
        wanted = set()
        while len(wanted) < 10:
            wanted.add(tuple(search.rng.random(search.n_features) < 0.5))
        return sorted(wanted)

    def fsframe_init_population(self, search):
        return search.moves.first(1)


class Roulette:
    def fsframe_select(self, search, population):
        odds = population.fitness - population.fitness.min()
        return population[search.rng.choice(len(population), 5, p=odds / odds.sum())]


class Remembering:
    last: ClassVar = {}

    def fsframe_init_population(self, search):
        return np.vstack([search.moves.first(5), self.last.get(search.n_features, search.moves.first(1))])

    def fsframe_observe(self, search):
        if search.finished:
            self.last[search.n_features] = search.leaders.masks[:1]


class Stageless:
    pass


class Relative:
    def fsframe_affinity(self, masks, scores):
        return scores - 0.01 * masks.sum()


class Idle:
    def fsframe_vary(self, parents):
        return parents.masks


@pytest.mark.parametrize(
    ("algorithm", "failure"),
    [
        (Unseeded, "determinism: one seed gave two"),
        (Reseeding, "global random generator"),
        (Cheating, "budget: it overspent"),
        (Unbound, "constraints: a subset broke"),
        (Insistent, "tiny_spaces: .*may never end"),
        (Roulette, "poor_scores: .*fsframe_select"),
        (Remembering, "no_leaks: an earlier search"),
        (Stageless, "contract: .*no stage"),
        (Relative, "contract: a subset's fitness varies"),
        (Idle, "exploration: "),
    ],
)
def test_a_faulty_algorithm_is_caught(algorithm, failure):
    with pytest.raises(AssertionError, match=failure):
        check_algorithm(algorithm, seconds=1 if algorithm is Insistent else 60)


class Leaky(Centre):
    def prepare(self, data, folds, seed, workers):
        def predict(columns, fold):
            subset = data.select(columns)
            return Prediction(
                self.fit(subset, seed, workers).predict(subset.values[folds[fold].test], workers)
            )

        return predict


class Jittery(UndersampledForest):
    def prepare(self, data, folds, seed, workers):
        return super().prepare(data, folds, int(np.random.default_rng().integers(2**31)), workers)


class WarmStarting(UndersampledForest):
    def prepare(self, *job):
        predict, calls = super().prepare(*job), iter(range(1, 1000))
        return lambda *task: Prediction(predict(*task).outputs ** next(calls))


class AllColumns(UndersampledForest):
    def prepare(self, data, *job):
        predict = super().prepare(data, *job)
        return lambda _, fold: Prediction(predict(np.arange(data.n_features), fold).outputs)


class ScalingInPlace(Centre):
    def fit(self, data, *job):
        data.values[:] -= data.values.mean(axis=0)
        return super().fit(data, *job)


class DividingBySpread(Centre):
    def fit(self, data, *job):
        model = super().fit(data, *job)
        model.spread = data.values.std(axis=0)
        return model


class Unweighted(Centre):
    def fit(self, data, *job):
        return super().fit(replace(data, weights=None), *job)


class Backwards(Centre):
    def fit(self, *job):
        model = super().fit(*job)
        model.centres = model.centres[::-1]
        return model


class Forgetful(UndersampledForest):
    def restore(self, arrays, n_features, n_classes):
        model = super().restore(arrays, n_features, n_classes)
        return type(
            "Rounded", (), {"predict": lambda _, *rows: model.predict(*rows).round(1), "to_arrays": None}
        )()


@pytest.mark.parametrize(
    ("evaluator", "failure"),
    [
        (Leaky, "no_leaks: it learns from the labels"),
        (Jittery, "determinism: one seed"),
        (WarmStarting, "determinism: an answer depends on earlier calls"),
        (AllColumns, "only_the_subset: "),
        (ScalingInPlace, "inputs_intact: "),
        (DividingBySpread, "awkward_data: .*constant column"),
        (Unweighted, "row_weights: it ignores"),
        (Backwards, "learning: "),
        (Forgetful, "stored_model: a restored"),
    ],
)
def test_a_faulty_evaluator_is_caught(evaluator, failure):
    with pytest.raises(AssertionError, match=failure):
        check_evaluator(evaluator)
