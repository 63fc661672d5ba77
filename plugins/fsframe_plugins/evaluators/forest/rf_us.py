"""The `rf_us` evaluator: one random forest on each balanced part of the training rows."""

from dataclasses import dataclass
from typing import Literal

from fsframe import hookimpl, param
from fsframe_plugins.evaluators.forest.evaluator import ForestEvaluator
from fsframe_plugins.evaluators.forest.training import Shape


@dataclass
class UndersampledForest(ForestEvaluator):
    """Random forests with ensemble undersampling (Lu, Chen, Wu and Chang)."""

    trees: int | None = param(None, "Trees in each part's forest; auto adapts", minimum=1, tune=(2, 100))
    votes: Literal["soft", "hard"] = param("soft", "Average probabilities, or give each forest one vote")
    tree_rows: int | None = param(
        0, "The most rows that one tree draws; 0 adapts, and none is all", minimum=0
    )

    def shape(self, total_trees: int) -> Shape:
        return Shape(self.trees, total_trees, self.tree_rows, self.votes == "hard")


@hookimpl
def fsframe_evaluators() -> dict[str, type]:
    return {"rf_us": UndersampledForest}
