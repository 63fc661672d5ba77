"""How well each strategy optimises the search's own score. That is not how well its subsets predict."""

from dataclasses import replace
from functools import cache

import numpy as np

from fsframe import Score, Workers
from fsframe.config.plan import Plan, Settings
from fsframe.data.sources import table_from_arrays
from fsframe.evaluation.checked_evaluator import CheckedEvaluator
from fsframe.evaluation.folds import make_folds
from fsframe.evaluation.metrics import METRICS
from fsframe.evaluation.scorer import Scorer
from fsframe_plugins.evaluators.forest.evaluator import UndersampledForest
from harness import print_table, search
from suite import data_set

ALGORITHMS = ("random", "clonal", "ga", "sa", "aco", "nsga2", "sffs", "rfe")
GUIDES = ("auto", "none")
SETS = ("sonar", "ionosphere", "musk", "arrhythmia", "synthetic")
BUDGET = 500
SEEDS = range(5)
NARROW_SETS = ("sonar", "ionosphere", "musk")
NARROW_SEEDS = range(10)
WIDTH = 12


def plan_for(algo, guide, **settings):
    return Plan.resolve(Settings(algo=algo, params={"search.guide": guide}, **settings))


def best_scores(name, algo, guide):
    X, y = data_set("musk" if name == "synthetic" else name)
    evaluator = "synthetic" if name == "synthetic" else "rf_us"
    plans = (plan_for(algo, guide, evaluator=evaluator, budget=BUDGET, seed=seed) for seed in SEEDS)
    return np.array([search(X, y, plan, jobs=-1).leaders[0].search_score for plan in plans])


def against_random(guide):
    scores = {algo: np.array([best_scores(name, algo, guide) for name in SETS]) for algo in ALGORITHMS}
    for algo, by_set in scores.items():
        wins = "" if algo == "random" else f"{np.sum(by_set > scores['random'])} of {by_set.size}"
        yield [algo, guide, *(f"{mean:.4f}" for mean in by_set.mean(axis=1)), wins]


@cache
def landscape(name):
    """Twelve columns of a set, an evaluator that looks their scores up, and the best of all 4,095."""
    X, y = data_set(name)
    X = X[:, np.linspace(0, X.shape[1] - 1, WIDTH).astype(int)]
    data = table_from_arrays(X, y, None, None, None).data
    scorer = Scorer(
        data,
        make_folds(data, 5, 0),
        CheckedEvaluator("rf_us", UndersampledForest()),
        METRICS["roc_auc"],
        0,
        Workers(1),
    )
    subsets = (np.arange(1, 2**WIDTH)[:, None] >> np.arange(WIDTH) & 1).astype(bool)
    known = dict(
        zip(
            (np.flatnonzero(mask).tobytes() for mask in subsets),
            scorer.details(subsets[:, None].repeat(5, axis=1), resamples=False),
            strict=True,
        )
    )

    class LookUp:
        def prepare(self, *_):
            def look_up(columns, fold):
                measurement = known[columns.tobytes()]
                return Score(measurement.score, measurement.importances[fold])

            return look_up

    return X, y, CheckedEvaluator("look-up", LookUp()), max(each.score for each in known.values())


def visits(name, algo, guide):
    X, y, evaluator, optimum = landscape(name)
    plans = (plan_for(algo, guide, budget=2**WIDTH // 4, seed=seed) for seed in NARROW_SEEDS)
    found = (
        search(X, y, replace(plan, scoring=replace(plan.scoring, evaluator=evaluator)))
        .leaders[0]
        .search_score
        for plan in plans
    )
    return sum(abs(score - optimum) < 1e-12 for score in found)


if __name__ == "__main__":
    print_table(
        ["Strategy", "Guide", *SETS, "Beats random"],
        [row for guide in GUIDES for row in against_random(guide)],
    )
    print_table(
        ["Strategy", *(f"{name}, {guide}" for guide in GUIDES for name in NARROW_SETS)],
        [
            [algo, *(visits(name, algo, guide) for guide in GUIDES for name in NARROW_SETS)]
            for algo in ALGORITHMS
        ],
    )
