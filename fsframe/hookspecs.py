"""The whole plugin contract. A hook implementation names only the arguments that it needs."""

# mypy: disable-error-code="empty-body"
from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from fsframe.arrays import Array, Mask, Masks
    from fsframe.search.guide import Guide
    from fsframe.search.population import Population
    from fsframe.search.state import Search

hookspec = pluggy.HookspecMarker("fsframe")
hookimpl = pluggy.HookimplMarker("fsframe")


class Registration:
    """What a module offers, by name."""

    @hookspec
    def fsframe_algorithms(self) -> Mapping[str, type]:
        """Classes whose methods implement stages. Each search gets a new instance."""

    @hookspec
    def fsframe_evaluators(self) -> Mapping[str, type]:
        """Classes that follow `fsframe.Evaluator`."""

    @hookspec
    def fsframe_samplers(self) -> Mapping[str, type]:
        """Classes that follow `fsframe.Sampler`."""

    @hookspec
    def fsframe_adapters(self) -> Mapping[str, type]:
        """Under "evaluator" or "sampler", a class that makes one of another library's class or object.

        It is called with that class or object and a dict of its parameters.
        """

    @hookspec
    def fsframe_addons(self) -> Mapping[str, type]:
        """Classes like algorithms, whose stages replace or wrap those of whichever algorithm is chosen."""

    @hookspec
    def fsframe_presets(self) -> Mapping[str, Mapping[str, object]]:
        """Bundles of parameters, keyed as for `--set`."""


class Stages:
    """One search. Every stage has a default, so an algorithm implements only those it changes."""

    @hookspec(firstresult=True)
    def fsframe_guide(self, search: Search) -> Guide | None:
        """A ranking of the features and a size, which steer the moves. It may spend `search.evaluate`."""

    @hookspec(firstresult=True)
    def fsframe_init_population(self, search: Search) -> Masks:
        """The first subsets."""

    @hookspec(firstresult=True)
    def fsframe_affinity(self, search: Search, masks: Masks, scores: Array) -> Array:
        """The fitness of each subset, from its score. Higher is better, and ties go to fewer features."""

    @hookspec(firstresult=True)
    def fsframe_select(self, search: Search, population: Population) -> Population:
        """The members that will have offspring."""

    @hookspec(firstresult=True)
    def fsframe_vary(self, search: Search, parents: Population) -> Masks:
        """The offspring. They are scored next, and come back in the same order."""

    @hookspec(firstresult=True)
    def fsframe_cutoff(self, search: Search, parents: Population) -> float | None:
        """The fitness below which a new subset is of no use. One that falls behind it early gets no score."""

    @hookspec(firstresult=True)
    def fsframe_suppress(
        self, search: Search, population: Population, parents: Population, offspring: Population
    ) -> Masks:
        """The next generation. Subsets scored before cost nothing. An empty one ends the search."""

    @hookspec(firstresult=True)
    def fsframe_choose(self, search: Search) -> Mask | None:
        """The winner, among the subsets that have a score, once the search has ended."""

    @hookspec
    def fsframe_observe(self, search: Search) -> None:
        """Called after each generation, and with `search.population` still None during the guide."""

    @hookspec
    def fsframe_describe(self, search: Search, mask: Mask) -> Mapping[str, float]:
        """Figures to report beside a subset, such as its cost."""
