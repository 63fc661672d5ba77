"""The `costs` add-on: an affinity that charges for columns."""

from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np

from fsframe import Array, InputError, Mask, Masks, Search, hookimpl, param

FULL_PRICE = 0.1  # By default, the score that all columns together must buy.


@dataclass
class Costs:
    """Charge each subset for its columns, so that a dear one must earn its place."""

    columns: dict[str, float] | None = param(None, "The cost of each column or feature group", minimum=0)
    others: float = param(0.0, "The cost of each column that is not listed", minimum=0)
    rate: float | None = param(
        None, "The score that one unit of cost must buy; auto is 0.1 for all columns together", minimum=0
    )
    _prices: Array | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if not self.columns and not self.others:
            raise InputError("costs has nothing to charge for. List [costs.columns] in a --config file.")

    @hookimpl(wrapper=True)
    def fsframe_affinity(self, search: Search, masks: Masks) -> Generator[None, Array, Array]:
        prices = self._of_features(search)
        rate = FULL_PRICE * search.unit / (prices.sum() or 1) if self.rate is None else self.rate
        return (yield) - rate * (masks @ prices)

    @hookimpl
    def fsframe_observe(self, search: Search) -> None:
        self._of_features(search)  # A misspelt name then fails before the guide has done its work.

    @hookimpl
    def fsframe_describe(self, search: Search, mask: Mask) -> dict[str, float]:
        return {"cost": float(mask @ self._of_features(search))}

    def _of_features(self, search: Search) -> Array:
        """Each feature's cost. A group costs what its columns do, unless it has a cost of its own."""
        if self._prices is None:
            features, listed = search.features, self.columns or {}
            features.require(listed, "costs.columns")
            by_column = features.total(np.array([listed.get(name, self.others) for name in features.columns]))
            named = zip(features.names, by_column, strict=True)
            self._prices = np.array([listed.get(name, cost) for name, cost in named])
        return self._prices


@hookimpl
def fsframe_addons() -> dict[str, type]:
    return {"costs": Costs}
