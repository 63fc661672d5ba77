"""The one gate through which every subset is scored."""

from contextlib import closing
from typing import Any

import numpy as np

from fsframe.arrays import Masks
from fsframe.evaluation.scorer import Scorer
from fsframe.search.archive import key
from fsframe.search.population import Population
from fsframe.search.state import Search
from fsframe.search.stopping import Stop

LEADERS = 100


def assess(proposed: Masks, search: Search, scorer: Scorer, hook: Any) -> Population:
    """Repair the subsets, score the new ones within the allowance, and return one member per row."""
    masks = search.moves.repair(_as_masks(proposed, search.n_features))
    if not search.finished:
        _score_new(masks, search, scorer)
    scores = search.archive.scores(masks)
    fitness = np.asarray(hook.fsframe_affinity(search=search, masks=masks, scores=scores), dtype=float)
    population = Population(masks, scores, np.where(np.isnan(scores + fitness), -np.inf, fitness))
    search.leaders = (search.leaders + population[~np.isnan(scores)]).distinct().best(LEADERS)
    return population


def _as_masks(proposed: Masks, n_features: int) -> Masks:
    masks = np.asarray(proposed, dtype=bool)
    if masks.ndim != 2 or masks.shape[1] != n_features:
        raise TypeError(f"a stage returned the shape {masks.shape}, not (subsets, {n_features}).")
    return masks


def _score_new(masks: Masks, search: Search, scorer: Scorer) -> None:
    budget = search.allowance.evaluations
    new = np.array(list({key(mask): mask for mask in masks if mask not in search.archive}.values()))
    affordable = new if budget is None else new[: budget - search.evaluations]
    with closing(scorer.measure(affordable)) as measurements:
        for mask, measurement in zip(affordable, measurements, strict=True):
            search.archive.add(mask, measurement.score)
            search.evaluations += 1
            if search.allowance.is_overdue:
                break
    if len(search.archive) >= search.limits.n_subsets:
        search.stop = Stop.EXHAUSTED
    elif search.evaluations == budget:
        search.stop = Stop.BUDGET
    elif search.allowance.is_overdue:
        search.stop = Stop.TIME
