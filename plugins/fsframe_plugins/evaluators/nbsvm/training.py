"""Train a model for each fold, eight problems at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fsframe import Array, Matrix
from fsframe_plugins._shared.margins import positive_classes
from fsframe_plugins._shared.simd import LANES
from fsframe_plugins.evaluators.nbsvm.bags import Bags, fill_bags
from fsframe_plugins.evaluators.nbsvm.counts import Counts
from fsframe_plugins.evaluators.nbsvm.descent import Method, refine
from fsframe_plugins.evaluators.nbsvm.dual import solve, sums
from fsframe_plugins.evaluators.nbsvm.model import NbsvmModel
from fsframe_plugins.evaluators.nbsvm.terms import Terms

NEVER = -1e6  # The margin of a class that has no training rows.


@dataclass(frozen=True)
class Trainer:
    c: float
    alpha: float
    beta: float
    method: Method
    epochs: int
    seed: int

    def train(self, rows: Matrix, labels: Array, counts: Counts) -> Iterator[tuple[NbsvmModel, Array]]:
        """Each fold's model, and its margins for all rows."""
        ratios, sizes = counts.ratios(self.alpha)
        positives = np.array(positive_classes(counts.masses.shape[1]))
        values, pulls = np.empty((2, *ratios.shape))
        margins = np.empty((len(sizes), len(positives), len(labels)))
        losses = np.zeros((len(sizes), 0 if self.method == "none" else 1 + self.epochs))
        jobs = np.indices(values.shape[:2]).reshape(2, -1)
        for first in range(0, jobs.shape[1], LANES):
            folds, problems = jobs[:, first : first + LANES]
            bags = fill_bags(rows, counts.terms.rules(folds))
            signs = np.where(labels == positives[problems, np.newaxis], 1.0, -1.0)
            costs = self.c * counts.weights[folds]
            own = ratios[folds, problems]
            weights = solve(bags, own, signs, costs)
            found, curves = self._mixed(weights, bags, own, signs, costs, sizes[folds])
            pulls[folds, problems] = weights * own
            values[folds, problems], margins[folds, problems] = found, sums(bags, found)
            np.add.at(losses, folds, curves)
        for fold, spreads in enumerate(counts.spreads(pulls)):
            terms = Terms(counts.terms.cuts[[fold]], counts.terms.widths)
            biases = NEVER * (counts.masses[fold, positives] == 0)
            yield NbsvmModel(terms, values[fold], biases, spreads, losses[fold]), margins[fold].T + biases

    def _mixed(
        self, weights: Array, bags: Bags, ratios: Array, signs: Array, costs: Array, sizes: Array
    ) -> tuple[Array, Array]:
        """By lane, what each term adds to a margin, and the refinement's losses."""
        means = np.abs(weights).sum(axis=1) / sizes
        weights = ((1 - self.beta) * means[:, np.newaxis] + self.beta * weights) * (ratios != 0)
        if self.method == "none":
            return weights * ratios, np.zeros((len(weights), 0))
        curves = np.empty((len(weights), 1 + self.epochs))
        for lane, start in enumerate(weights):
            points = bags.as_matrix(lane, ratios[lane])
            weights[lane], curves[lane] = refine(
                points, signs[lane], costs[lane], start, self.method, self.epochs, self.seed
            )
        return weights * ratios, curves
