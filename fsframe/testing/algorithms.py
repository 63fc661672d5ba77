"""Checks that any search strategy must pass."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.data.features import Features
from fsframe.errors import PluginError
from fsframe.evaluation.checked_evaluator import CheckedEvaluator
from fsframe.evaluation.folds import make_folds
from fsframe.evaluation.metrics import METRICS
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.protocol import FoldPredictor, Score
from fsframe.evaluation.scorer import Scorer
from fsframe.registry.hooks import Plugin, require_stages
from fsframe.search.constraints import Constraints
from fsframe.search.engine import Engine
from fsframe.search.stopping import Budget
from fsframe.testing.runner import Maker, planted, require, run_checks

GUIDED = (False, True)


def check_algorithm(
    algorithm: type | str, params: Mapping[str, object] | None = None, *, seconds: float = 60
) -> None:
    """Raise an AssertionError that lists every check that the algorithm fails.

    `algorithm` is a class or an installed name, `params` its parameters, and `seconds` each check's limit.
    """
    checks = (
        contract,
        determinism,
        budget,
        constraints,
        tiny_spaces,
        poor_scores,
        no_leaks,
        exploration,
        racing,
    )
    run_checks("algorithm", algorithm, params, checks, seconds)


def contract(new: Maker) -> None:
    require_stages(new())
    trial = _Trial(20).run(new, 150, guided=False)
    is_steady = all(np.allclose(values, values[0]) for values in trial.fitness.values())
    require(is_steady, "a subset's fitness varies. It must follow from the subset and its score alone.")


def determinism(new: Maker) -> None:
    for guided in GUIDED:
        first, second = (_Trial(20).run(new, 80, guided) for _ in range(2))
        require(
            first.evaluated == second.evaluated,
            "one seed gave two searches. Draw from search.rng alone, and keep state in the instance.",
        )


def budget(new: Maker) -> None:
    for evaluations, guided in product((1, 2, 7, 45), GUIDED):
        trial = _Trial(20).run(new, evaluations, guided)
        require(len(trial.evaluated) == trial.search.evaluations, "it changed the count of evaluations.")


def constraints(new: Maker) -> None:
    for sizes, guided in product(((1, 5), (4, 4), (195, 199)), GUIDED):
        trial = _Trial(200, sizes, required=[7, 150]).run(new, 60, guided)
        masks = np.vstack([*trial.judged, trial.winner])
        within = (sizes[0] <= masks.sum(axis=1)) & (masks.sum(axis=1) <= sizes[1])
        require(
            within.all() and masks[:, [7, 150]].all(), "a subset broke the limits. Leave search.limits alone."
        )
    _Trial(20, groups={"group": ["x1", "x5", "x9"]}).run(new, 40, guided=False)


def tiny_spaces(new: Maker) -> None:
    for (n_columns, sizes), guided in product(((1, (1, 1)), (2, (1, 2)), (4, (1, 4)), (5, (2, 2))), GUIDED):
        _Trial(n_columns, sizes).run(new, 10**6, guided)


def poor_scores(new: Maker) -> None:
    """All subsets tie, and then some get no score at all."""
    for worth, guided in product((np.zeros(12), np.append(np.nan, np.arange(11) / 100)), GUIDED):
        trial = _Trial(12, worth=worth).run(new, 120, guided)
        require(not np.isnan(trial.worth[trial.winner].sum()), "a subset without a score won.")


def no_leaks(new: Maker) -> None:
    """Nested validation runs several searches, and one must not learn from another's rows."""
    before = _Trial(15).run(new, 60, guided=False)
    _Trial(15, worth=np.linspace(-1, 1, 15)).run(new, 60, guided=False)
    after = _Trial(15).run(new, 60, guided=False)
    require(
        before.evaluated == after.evaluated,
        "an earlier search changed a later one. Keep state in the instance.",
    )
    data, original = after.search.data, planted(after.search.data.n_rows, 15)
    is_intact = np.array_equal(data.values, original.values) and np.array_equal(data.labels, original.labels)
    require(is_intact, "it changed search.data. Work on a copy.")


def exploration(new: Maker) -> None:
    trial = _Trial(40).run(new, 600, guided=False)
    first_generation = {mask.tobytes() for mask in trial.judged[0]}
    is_new = any(mask.tobytes() not in first_generation for masks in trial.judged for mask in masks)
    require(is_new or len(trial.evaluated) == 600, "it proposed nothing beyond its first generation.")


def racing(new: Maker) -> None:
    """Subsets that fall behind its `fsframe_cutoff` come back without a score."""
    for guided in GUIDED:
        first, second = (_Trial(40, races=True).run(new, 200, guided) for _ in range(2))
        require(first.evaluated == second.evaluated, "with a cutoff, one seed gave two searches.")


@dataclass
class _Trial:
    """One search, in which a subset scores the sum of its columns' worth. It is the evaluator too."""

    n_columns: int
    sizes: tuple[int | None, int | None] = (None, None)
    required: Sequence[int] = ()
    groups: Mapping[str, Sequence[str]] | None = None
    worth: Array = field(default_factory=lambda: np.cos(np.arange(200)) / 200)
    races: bool = False
    evaluated: list[bytes] = field(default_factory=list)
    fitness: dict[bytes, list[float]] = field(default_factory=dict)
    judged: list[Masks] = field(default_factory=list)

    def run(self, new: Maker, evaluations: int, guided: bool) -> "_Trial":
        data, self._budget = planted(30, self.n_columns), evaluations
        included = np.isin(np.arange(self.n_columns), self.required)
        limits = Constraints.checked(Features.of(data.schema.names, self.groups), included, *self.sizes)
        evaluator = CheckedEvaluator("conformance", self)
        scorer = Scorer(
            data, make_folds(data, 5 if self.races else 2, 0), evaluator, METRICS["roc_auc"], 0, Workers(1)
        )
        plugins = [new()] if self.races else [new(), Plugin("conformance", self)]  # An affinity ends racing.
        engine = Engine(scorer, limits, Budget(evaluations), 0, plugins)
        self.search = engine.search
        self.winner: Mask = engine.run(guided, self.races).masks[0]
        return self

    def prepare(self, *_: object) -> FoldPredictor:
        def score(columns: Array, fold: int) -> Score:
            if fold == 0 and not self.search.finished:  # The guard then looks at a few known subsets again.
                self.evaluated.append(columns.tobytes())
            if len(self.evaluated) > self._budget:
                raise PluginError("it overspent the budget. Leave search.evaluations and search.stop alone.")
            worth = self.worth[columns]
            return Score(0.5 + worth.sum(), np.exp(np.nan_to_num(worth)))

        return score

    def fsframe_affinity(self, masks: Masks) -> Generator[None, Array, Array]:
        self.judged.append(masks.copy())
        fitness = yield
        for mask, value in zip(masks, fitness, strict=True):
            self.fitness.setdefault(mask.tobytes(), []).append(value)
        return fitness
