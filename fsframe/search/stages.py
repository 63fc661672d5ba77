"""Call the plugins' stages for one search, and check what they return."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.faults import BadAnswer, describe
from fsframe.registry.hooks import Plugin, hooks_of, relay
from fsframe.search import defaults
from fsframe.search.population import Population
from fsframe.search.state import Search


class StageCalls:
    def __init__(self, search: Search, plugins: Sequence[Plugin]) -> None:
        self._search, self._n_scored = search, 0
        checks = {
            "fsframe_init_population": self._first_masks,
            "fsframe_affinity": self._fitness,
            "fsframe_select": _population,
            "fsframe_vary": self._masks,
            "fsframe_cutoff": _cutoff,
            "fsframe_suppress": self._masks,
            "fsframe_describe": _figures,
        }
        self.hook = relay([Plugin("defaults", defaults), *plugins], checks)
        self._trusts_cutoff = _trusts_cutoff(plugins)

    def affinity(self, masks: Masks, scores: Array) -> Array:
        outer, self._n_scored = self._n_scored, len(masks)  # An affinity that asks for ranks comes back here.
        fitness = self.hook.fsframe_affinity(search=self._search, masks=masks, scores=scores)
        self._n_scored = outer
        return fitness

    def cutoff(self, parents: Population) -> float:
        if not self._trusts_cutoff:
            return -np.inf
        cutoff = self.hook.fsframe_cutoff(search=self._search, parents=parents)
        return cutoff if cutoff is not None and math.isfinite(cutoff) else -np.inf

    def figures(self, mask: Mask) -> dict[str, float]:
        answers = self.hook.fsframe_describe(search=self._search, mask=mask)
        return {name: float(value) for answer in answers for name, value in answer.items()}

    def _masks(self, answer: Any) -> Masks:
        width = self._search.n_features
        if isinstance(answer, Population):
            raise BadAnswer("a Population, not its masks")
        if isinstance(answer, list | tuple) and len(set(map(np.shape, answer))) > 1:
            raise BadAnswer(f"rows of different lengths, not a row of {width} booleans for each subset")
        masks = np.zeros((0, width), bool) if isinstance(answer, list) and not answer else np.asarray(answer)
        if masks.ndim != 2 or masks.shape[1] != width:
            found = describe(masks if masks.ndim else answer)
            raise BadAnswer(f"{found}, not a row of {width} booleans for each subset")
        if masks.dtype != bool and not np.isin(masks, (0, 1)).all():
            raise BadAnswer("values other than True and False, or 1 and 0")
        return masks.astype(bool, copy=False)

    def _first_masks(self, answer: Any) -> Masks:
        masks = self._masks(answer)
        if not len(masks):
            raise BadAnswer("no subset")
        return masks

    def _fitness(self, answer: Any) -> Array:
        if np.shape(answer) != (self._n_scored,):
            raise BadAnswer(f"{describe(answer)}, not one number for each of the {self._n_scored} subsets")
        fitness = np.asarray(answer, float)
        return np.where(np.isfinite(fitness), fitness, -np.inf)


def _trusts_cutoff(plugins: Sequence[Plugin]) -> bool:
    """Not if fitness is more than the score, or a later plugin changes who survives and gives no cutoff."""
    is_trusted = False
    for hooks in map(hooks_of, plugins):
        if "fsframe_affinity" in hooks:
            return False
        keeps_survivors = not hooks.keys() & {"fsframe_select", "fsframe_suppress"}
        is_trusted = "fsframe_cutoff" in hooks or (is_trusted and keeps_survivors)
    return is_trusted


def _population(answer: object) -> Population:
    if not isinstance(answer, Population) or answer.masks.ndim != 2:
        raise BadAnswer(f"{describe(answer)}, not a Population such as population.best(5)")
    return answer


def _cutoff(answer: object) -> object:
    if answer is not None and not isinstance(answer, Real):
        raise BadAnswer(f"{describe(answer)}, not one number or None")
    return answer


def _figures(answer: object) -> object:
    if not isinstance(answer, Mapping) or not all(
        isinstance(value, Real) and math.isfinite(value) for value in answer.values()
    ):
        raise BadAnswer(f"{describe(answer)} that does not map names to finite numbers")
    return answer
