"""Clearly different subsets that do as well as the chosen one, each scored on rows that it never saw."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Mask, Masks
from fsframe.config.plan import Plan
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.scorer import Scorer
from fsframe.explanation.likeness import Likeness
from fsframe.explanation.niches import Niches
from fsframe.explanation.swaps import excess_losses
from fsframe.model.decisions import predict_as_stored
from fsframe.registry.hooks import Plugin
from fsframe.search.cache import EvaluationCache
from fsframe.search.constraints import Constraints
from fsframe.search.engine import Engine
from fsframe.search.stopping import Budget
from fsframe.validation.intervals import Estimate, Intervals
from fsframe.validation.scores import bootstrapped
from fsframe.validation.splits import Splits

MOST = 5
STANDARD_ERRORS = 1


class ScoredSubset(NamedTuple):
    columns: list[str]
    score: Estimate | None = None  # On unseen rows. None from an evaluator without a model.
    gain: Estimate | None = None  # Over the reference.


def search_alternatives(
    scorer: Scorer,
    cache: EvaluationCache,
    limits: Constraints,
    reference: Mask,
    budget: int,
    seed: int,
    observers: list[Plugin],
) -> Masks:
    """The columns of the reference, and then of its alternatives. It reads only the search's rows."""
    niches = Niches(reference, Likeness(scorer.data, limits.features, reference))
    engine = Engine(scorer, limits, Budget(budget), seed, [Plugin("niches", niches), *observers], cache)
    engine.run(guided=True, abandons=True)
    search = engine.search
    cells = niches.cells(search, search.leaders + (search.population or search.leaders))
    columns = limits.features.to_columns(np.vstack([reference, cells.masks]))
    engine.close()
    do_as_well = excess_losses(scorer, cache, columns, STANDARD_ERRORS) <= 0
    return np.vstack([columns[:1], columns[1:][do_as_well][:MOST]])


def on_unseen_rows(
    subsets: Masks, splits: Splits, scorer: Scorer, plan: Plan, workers: Workers, cache: EvaluationCache
) -> list[ScoredSubset]:
    """Score each subset as its final model would. The first is the reference."""
    seen = scorer.data
    names = [list(compress(seen.schema.names, mask)) for mask in subsets]
    if not plan.evaluator.trains_model or (unseen := splits.unseen(0, seen)) is None:
        return list(map(ScoredSubset, names))
    fitting, folds, tested = plan.fit_settings(seen), splits.views[0].folds, splits.tested
    predicted = (
        predict_as_stored(fitting, seen, folds, unseen, mask[None], workers, cache) for mask in subsets
    )
    measures = [fitting.metric.measure(tested, *each) for each in predicted]
    series = bootstrapped(measures, fitting.metric, tested, fitting.seed)
    intervals = Intervals.for_metric(fitting.metric, tested, shared_rows=False)
    return [
        ScoredSubset(columns, intervals.of_score(own), intervals.of_difference(own - series[0]))
        for columns, own in zip(names, series, strict=True)
    ]
