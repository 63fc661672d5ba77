"""The `rf` evaluator: one random forest on all the training rows."""

from dataclasses import dataclass

from fsframe import hookimpl, param
from fsframe_plugins.evaluators.forest.evaluator import ForestEvaluator
from fsframe_plugins.evaluators.forest.training import Shape


@dataclass
class Forest(ForestEvaluator):
    """A random forest without undersampling, for classification or regression."""

    tasks = ("classification", "regression")

    trees: int | None = param(
        None, "Trees; auto is 50 in a search and 500 in the final model", minimum=1, tune=(10, 200)
    )
    tried: float | None = param(
        None,
        "The share of columns that a node tries; auto is the square root, or up to 128 for regression",
        minimum=0,
        maximum=1,
        tune=(0.05, 1.0),
    )
    tree_rows: int | None = param(
        0, "The most rows that one tree draws; 0 adapts, and none is all", minimum=0
    )

    def shape(self, total_trees: int) -> Shape:
        return Shape(self.trees, total_trees, self.tree_rows, undersamples=False, tried_share=self.tried)


@hookimpl
def fsframe_evaluators() -> dict[str, type]:
    return {"rf": Forest}
