"""Call the plugins' stages for one search."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.registry.hooks import Plugin, hooks_of, relay
from fsframe.registry.registry import Registry
from fsframe.search import defaults
from fsframe.search.population import Population
from fsframe.search.stage_checks import StageChecks
from fsframe.search.state import Search

DEFAULT_ADDONS = ("guide", "guard")


class StageCalls:
    def __init__(self, search: Search, plugins: Sequence[Plugin]) -> None:
        self._search, self._answers = search, StageChecks(search.n_features, search.archive)
        self.hook = relay([Plugin("defaults", defaults), *_default_addons(), *plugins], self._answers.checks)
        self._trusts_cutoff = _trusts_cutoff(plugins)

    def affinity(self, masks: Masks, scores: Array) -> Array:
        # An affinity that asks for ranks comes back here.
        outer, self._answers.n_scored = self._answers.n_scored, len(masks)
        fitness = self.hook.fsframe_affinity(search=self._search, masks=masks, scores=scores)
        self._answers.n_scored = outer
        return fitness

    def cutoff(self, parents: Population) -> float:
        if not self._trusts_cutoff:
            return -np.inf
        cutoff = self.hook.fsframe_cutoff(search=self._search, parents=parents)
        return cutoff if cutoff is not None and math.isfinite(cutoff) else -np.inf

    def figures(self, mask: Mask) -> dict[str, float]:
        answers = self.hook.fsframe_describe(search=self._search, mask=mask)
        return {name: float(value) for answer in answers for name, value in answer.items()}


@cache
def _default_addons() -> list[Plugin]:
    """They join every search, below the algorithm, so that it or any add-on can replace them."""
    registry = Registry()
    return [Plugin(name, registry.find("add-on", name).thing) for name in DEFAULT_ADDONS]


def _trusts_cutoff(plugins: Sequence[Plugin]) -> bool:
    """Not if fitness is more than the score, or a later plugin changes who survives and gives no cutoff."""
    is_trusted = False
    for hooks in map(hooks_of, plugins):
        if "fsframe_affinity" in hooks:
            return False
        keeps_survivors = not hooks.keys() & {"fsframe_select", "fsframe_suppress"}
        is_trusted = "fsframe_cutoff" in hooks or (is_trusted and keeps_survivors)
    return is_trusted
