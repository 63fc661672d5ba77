"""The `synthetic` evaluator: a landscape with a known optimum, for trying strategies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fsframe import Array, Dataset, Fold, FoldPredictor, Score, Workers, hookimpl, param


@dataclass
class Synthetic:
    """An instant score that ignores the values. Only the relevant columns, with no other, score 1."""

    tasks = ("classification", "regression")
    takes_sparse = True

    relevant: int = param(8, "Columns in the optimum, evenly spaced up to the last", minimum=1)
    block: int = param(2, "Relevant columns that pay in full only together", minimum=1)
    noise: float = param(0.0, "The most that luck takes from any other subset", minimum=0, maximum=1)
    hints: float = param(
        2.0, "How far relevant columns' importances stand out, in standard deviations", minimum=0, maximum=10
    )

    def optimum(self, n_columns: int) -> Array:
        count = min(self.relevant, n_columns)
        return np.arange(1, count + 1) * n_columns // count - 1

    def prepare(self, data: Dataset, folds: Sequence[Fold], seed: int, workers: Workers) -> FoldPredictor:
        rng, optimum = np.random.default_rng(seed), self.optimum(data.n_features)
        blocks = np.zeros(data.n_features, np.intp)  # Block 0 holds the irrelevant columns.
        blocks[optimum] = 1 + np.arange(len(optimum)) // self.block
        block_sizes = np.bincount(blocks)[1:]
        importances = np.exp(rng.normal(size=data.n_features) + self.hints * (blocks > 0))
        luck = rng.random(data.n_features)

        def score(columns: Array, fold: int) -> Score:
            counts = np.bincount(blocks[columns], minlength=len(block_sizes) + 1)
            found = (counts[1:] ** 2 / block_sizes).sum() / len(optimum)
            value = (1 + found) / 2 - np.log1p(counts[0]) / np.log1p(data.n_features) / 4
            # The sum wraps round, so the luck of one subset says nothing about its neighbours'.
            if value < 1:
                value -= self.noise * (luck[columns].sum() * 1000 % 1)
            return Score(value, importances[columns])

        return score


@hookimpl
def fsframe_evaluators() -> dict[str, type]:
    return {"synthetic": Synthetic}
