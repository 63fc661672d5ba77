"""What the adapter needs to know about a gradient boosting library."""

import ast
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from fsframe import Array, Dataset
from fsframe_plugins.adapters.columns import Columns


class Rows(NamedTuple):
    inputs: Any
    targets: Array
    weights: Array | None


class Library(ABC):
    """Its methods change an unfitted model in place, or read a fitted one."""

    needs_integer_codes = False  # Whether a category must be an integer column, without NaN.

    @abstractmethod
    def restrain(self, model: Any) -> None:
        """Make it silent, on one thread, and write no files."""

    @abstractmethod
    def narrow(self, model: Any, columns: Columns) -> list[int]:
        """Narrow its parameters to the subset. Returns the positions that they declare categorical."""

    @abstractmethod
    def stops_early(self, model: Any, data: Dataset) -> bool:
        """Whether it needs some of these training rows set aside."""

    @abstractmethod
    def fit(self, model: Any, train: Rows, stopping: Rows | None, categorical: list[int]) -> Any:
        """The fitted model. Without `stopping` rows, it grows all its trees."""

    @abstractmethod
    def gains(self, model: Any) -> Any:
        """How much the splits on each column gained in all."""

    def most_levels(self, model: Any) -> int | None:
        """How many levels a category may have: None for any number, and 0 if it takes no categories."""
        return None

    def predict_options(self) -> dict[str, Any]:
        return {}


def weight_options(train: Rows) -> dict[str, Any]:
    return {} if train.weights is None else {"sample_weight": train.weights}


def as_list(value: Any) -> Any:
    """A list that is written as text, such as "1,0,-1" or "(1, 0, -1)". Anything else stays as it is."""
    if not isinstance(value, str):
        return value
    parsed = ast.literal_eval(value or "[]")
    return list(parsed) if isinstance(parsed, list | tuple) else [parsed]


def narrowed_groups(groups: Any, columns: Columns) -> list[list[int]]:
    """The groups of an interaction constraint that keep a column."""
    return [kept for group in groups if (kept := columns.positions(group))]
