"""Take near-copies and idle features out of the guide's subset, unless the evaluator needs them."""

from dataclasses import replace

import numpy as np

from fsframe import Array, Guide, Mask, Search, normal_scores
from fsframe_plugins.guide.elimination import places
from fsframe_plugins.guide.partial_effects import significant_features
from fsframe_plugins.guide.screening import sample_rows
from fsframe_plugins.guide.sizing import MANY_ROWS, Step, score_step

NEAR_COPY = 0.98  # A correlation of normal scores.
COPY_LOSS, COPY_ERRORS = 0.005, 2  # In units and in standard errors: the loss for which near-copies stay.
TESTED_ROWS = 200  # Of the second largest class. With fewer, useful features fail the test too.
LARGEST_POOL, POOL_MARGIN = 50, 4
GROWTH = 1.5  # On many rows nearly everything passes, and then the price of doubling decides.
NEAR_PERFECT = 0.01  # In units. So near, more features pass only because an additive model fits less well.
IDLE_LOSS, IDLE_SHARE = 0.005, 0.04  # What dropping idle features may cost: in units, and of the shortfall.


def pruned(search: Search, guide: Guide, curve: list[Step], last: int) -> Guide:
    """It takes up to three evaluations, and none after the one numbered `last`."""
    if search.evaluations < last:
        guide = _with_significant_features(search, guide, curve)
    return _without_near_copies(search, guide, can_score=search.evaluations + 2 <= last)


def _with_significant_features(search: Search, guide: Guide, curve: list[Step]) -> Guide:
    """The guide with just the features that pass a test, if those score about as well.

    A forest's curve cannot tell a weak cause from noise, and rewards a noisy copy of a strong cause.
    """
    limits, data = search.limits, search.data
    chosen = next((step for step in curve if step.size == guide.size), None)
    if chosen is None or data.minority_rows < TESTED_ROWS or (pool := _pool(search, guide, curve)) is None:
        return guide

    def passing(features: Mask, rows: Array) -> Mask:
        return significant_features(search, features, sample_rows(search, rows, np.random.default_rng(0)))

    subset = passing(guide.ranks < pool.size, np.arange(data.n_rows))
    shortfall = abs(search.perfect_score - chosen.score)
    growth = GROWTH if shortfall > NEAR_PERFECT * search.unit else 1
    if not limits.allow(subset) or subset.sum() > growth * guide.size:
        return guide
    allowed = min(IDLE_LOSS * search.unit, IDLE_SHARE * shortfall)
    if (subset != guide.subset).any():
        # Each fold tests on its own training rows, so that this score has no more bias than the curve.
        by_fold = zip(pool.held, (fold.train for fold in search.folds), strict=True)
        held = np.array(list(search.workers.map(lambda own: passing(*own), by_fold)))
        if not held.any(axis=1).all() or (step := score_step(search, held)) is None:
            return guide
        if chosen.score - step.score > allowed + step.error_against(chosen):
            return guide  # The test is additive, so it misses features that act only together.
    ranks = places(np.lexsort((guide.ranks, ~subset)))
    return replace(guide, ranks=ranks, size=int(subset.sum()), head_start=allowed)


def _pool(search: Search, guide: Guide, curve: list[Step]) -> Step | None:
    """The step whose features are tested. Many rows can show a weak cause that the trees ranked low."""
    least = min(guide.size + POOL_MARGIN, search.n_features)
    steps = [step for step in curve if least <= step.size <= LARGEST_POOL]
    return steps[0 if search.data.n_rows >= MANY_ROWS else -1] if steps else None


def _without_near_copies(search: Search, guide: Guide, can_score: bool) -> Guide:
    """The guide without the lower-ranked of any two near-copies. Under a cap, others take their place."""
    limits = search.limits
    is_capped = guide.size == limits.largest < search.n_features
    refills = is_capped or limits.smallest > 1
    order = np.argsort(guide.ranks)[: guide.size * (3 if refills else 1)]
    copies = near_copies(search, order)
    if not (copies & guide.subset).any():
        return guide
    size = guide.size if is_capped else limits.clip(int((guide.subset & ~copies).sum()))
    thinned = replace(guide, ranks=places(np.lexsort((guide.ranks, copies))), size=size)
    if can_score:  # Two prices may be near-copies, and yet their difference may be all that matters.
        both = search.evaluate([guide.subset, thinned.subset], resample=True)
        if len(both) == 2 and not np.isnan(loss := both[0].score - both[1].score):
            error = (both[0].resampled - both[1].resampled).std()
            return guide if loss > COPY_LOSS * search.unit + COPY_ERRORS * error else thinned
    return thinned


def near_copies(search: Search, order: Array) -> Mask:
    """Of these features, the lone columns that nearly copy a column of an earlier one that stays."""
    owners = search.features.owners
    columns = np.flatnonzero(np.isin(owners, order))
    scores = normal_scores(search.data, columns)
    are_alike = np.abs(scores @ scores.T) > NEAR_COPY
    copies, is_covered = np.zeros(search.n_features, bool), np.zeros(len(columns), bool)
    for feature in order:
        own = owners[columns] == feature
        copies[feature] = is_covered[own].all() and not search.limits.required[feature]
        if not copies[feature]:
            is_covered |= are_alike[own].any(axis=0)
    return copies
