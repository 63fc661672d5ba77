"""A fitted ensemble that keeps its trees."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from fsframe import Array, Dataset, Matrix, Workers
from fsframe_plugins._shared.stored_arrays import require_below
from fsframe_plugins.evaluators.forest.binning import N_CUTS, Bins
from fsframe_plugins.evaluators.forest.layout import Nodes
from fsframe_plugins.evaluators.forest.sparse_filter import SparseFilter
from fsframe_plugins.evaluators.forest.training import ForestSettings, Training
from fsframe_plugins.evaluators.forest.trees import (
    VOTING_BLOCK,
    TargetScale,
    VoteCounter,
    join_trees,
    stay_in_bounds,
    sum_votes,
)

VOTER_TREES = 128  # So that threads can share a few rows too.


@dataclass(frozen=True)
class ForestModel:
    bins: Bins
    nodes: Nodes
    n_forests: int
    hard_votes: bool
    importances: Array
    target_scale: TargetScale | None
    columns: Array  # The columns that the trees read.

    @classmethod
    def fit(cls, data: Dataset, settings: ForestSettings, seed: int, workers: Workers) -> Self:
        rows, columns = np.arange(data.n_rows), np.arange(data.n_features)
        if data.is_sparse:
            columns = SparseFilter(data, rows).positions(columns)
        training = Training(data.select(columns), rows, settings, np.random.SeedSequence(seed))
        # The copy frees each batch's spare capacity.
        grown = training.grow(np.arange(len(columns)), lambda nodes: join_trees([nodes]), workers)
        batches, gains = zip(*grown, strict=True)
        total, importances = np.sum(gains, axis=0)[0], np.zeros(data.n_features)
        importances[columns] = total / (total.sum() or 1.0)
        nodes, n_forests = join_trees(batches), len(training.parts)
        return cls(
            training.bins, nodes, n_forests, settings.hard_votes, importances, training.target_scale, columns
        )

    def predict(self, values: Matrix, workers: Workers) -> Array:
        values = values if len(self.columns) == values.shape[1] else values[:, self.columns]
        n_voters = self.n_forests if self.hard_votes else math.ceil(len(self.nodes.roots) / VOTER_TREES)
        voters = [self.nodes._replace(roots=roots) for roots in np.array_split(self.nodes.roots, n_voters)]

        def predict_block(start: int) -> Array:
            block = values[start : start + VOTING_BLOCK]
            block = np.asfortranarray(block) if isinstance(block, np.ndarray) else block.tocsc()
            codes = self.bins.encode(block, np.arange(block.shape[0]))
            counter = VoteCounter(self.nodes.shares.shape[1], block.shape[0], self.hard_votes)
            for votes in workers.map(partial(sum_votes, codes=codes), voters):
                counter.add(votes)
            return counter.outputs(self.target_scale)

        starts = range(0, max(1, values.shape[0]), VOTING_BLOCK)
        return np.concatenate(list(workers.map(predict_block, starts)))

    def to_arrays(self) -> dict[str, Array]:
        return {
            **self.nodes._asdict(),
            **{f"order_{column}": order for column, order in self.bins.orders.items()},
            "read": self.columns,
            "cuts": self.bins.cuts.reshape(-1, N_CUTS),
            "n_forests": np.array(self.n_forests),
            "hard_votes": np.array(self.hard_votes),
            "importances": self.importances,
            **({"standard": np.array(self.target_scale)} if self.target_scale else {}),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_features: int, n_classes: int) -> Self:
        nodes, cuts = Nodes(*(arrays[name] for name in Nodes._fields)), arrays["cuts"].astype(np.float64)
        n_forests, columns = int(arrays["n_forests"]), arrays["read"]
        require_below(columns, n_features)
        n_features = len(columns)
        bins = Bins(
            cuts.reshape(-1, n_features, N_CUTS),
            {j: arrays[f"order_{j}"] for j in range(n_features) if f"order_{j}" in arrays},
        )
        if not stay_in_bounds(nodes, bins.n_columns, n_classes or 2):
            raise ValueError("its trees point outside their arrays")
        if not 0 < n_forests <= len(nodes.roots) or len(nodes.roots) % n_forests:
            raise ValueError("its trees do not divide into its forests")
        hard_votes = bool(arrays["hard_votes"])
        target_scale = None if n_classes else TargetScale(*arrays["standard"])
        return cls(bins, nodes, n_forests, hard_votes, arrays["importances"], target_scale, columns)
