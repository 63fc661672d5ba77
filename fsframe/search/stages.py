"""Call the plugins' stages for one search, and check what they return."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.errors import BadAnswer, describe
from fsframe.registry.hooks import Checks, Plugin, hooks_of, relay
from fsframe.registry.registry import Registry
from fsframe.search import defaults
from fsframe.search.archive import Archive
from fsframe.search.guide import Guide
from fsframe.search.population import Population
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
    """The add-ons that join every search below the algorithm, so that it or any add-on can replace them."""
    registry = Registry()
    return [Plugin(name, registry.find("add-on", name).thing) for name in DEFAULT_ADDONS]


def _trusts_cutoff(plugins: Sequence[Plugin]) -> bool:
    """Whether racing is safe: fitness is the score, and whichever plugin picks survivors gives a cutoff."""
    is_trusted = False
    for hooks in map(hooks_of, plugins):
        if "fsframe_affinity" in hooks:
            return False
        keeps_survivors = not hooks.keys() & {"fsframe_select", "fsframe_suppress"}
        is_trusted = "fsframe_cutoff" in hooks or (is_trusted and keeps_survivors)
    return is_trusted


@dataclass
class StageChecks:
    """Checks the stages' answers. It holds no search, which pluggy's reference cycles would keep alive."""

    n_features: int
    archive: Archive
    n_scored: int = 0  # The subsets that the affinity is being asked about.

    @property
    def checks(self) -> Checks:
        return {
            "fsframe_guide": self._guide,
            "fsframe_choose": self._winner,
            "fsframe_init_population": self._first_masks,
            "fsframe_affinity": self._fitness,
            "fsframe_select": _population,
            "fsframe_vary": self._masks,
            "fsframe_cutoff": _cutoff,
            "fsframe_suppress": self._masks,
            "fsframe_describe": _figures,
        }

    def _masks(self, answer: Any) -> Masks:
        width = self.n_features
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

    def _guide(self, answer: object) -> object:
        is_guide = isinstance(answer, Guide) and np.shape(answer.ranks) == (self.n_features,)
        if answer is not None and not is_guide:
            raise BadAnswer(f"{describe(answer)}, not a fsframe.Guide that ranks {self.n_features} features")
        return answer

    def _winner(self, answer: Any) -> Mask | None:
        if answer is None:
            return None
        if np.shape(answer) != (self.n_features,):
            raise BadAnswer(f"{describe(answer)}, not one subset's {self.n_features} booleans")
        if np.isnan(self.archive.scores(masks := self._masks([answer]))[0]):
            raise BadAnswer("a subset that has no score")
        return masks[0]

    def _first_masks(self, answer: Any) -> Masks:
        masks = self._masks(answer)
        if not len(masks):
            raise BadAnswer("no subset")
        return masks

    def _fitness(self, answer: Any) -> Array:
        if np.shape(answer) != (self.n_scored,):
            raise BadAnswer(f"{describe(answer)}, not one number for each of the {self.n_scored} subsets")
        fitness = np.asarray(answer, float)
        return np.where(np.isfinite(fitness), fitness, -np.inf)


def _population(answer: object) -> Population:
    if not isinstance(answer, Population) or answer.masks.ndim != 2:
        raise BadAnswer(f"{describe(answer)}, not a Population such as population.best(5)")
    return answer


def _cutoff(answer: object) -> object:
    if answer is not None and not isinstance(answer, Real):
        raise BadAnswer(f"{describe(answer)}, not one number or None")
    return -math.inf if answer is None else answer  # pluggy would take None for no answer, and ask the next.


def _figures(answer: object) -> object:
    if not isinstance(answer, Mapping) or not all(
        isinstance(value, Real) and math.isfinite(value) for value in answer.values()
    ):
        raise BadAnswer(f"{describe(answer)} that does not map names to finite numbers")
    return answer
