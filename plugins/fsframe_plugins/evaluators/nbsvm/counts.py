"""How often each class has each term among each fold's training rows, and the ratios that follow."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fsframe import Array, Dataset, Matrix, Workers
from fsframe_plugins._shared.margins import positive_classes
from fsframe_plugins._shared.simd import LANES
from fsframe_plugins.evaluators.nbsvm.bags import count_terms
from fsframe_plugins.evaluators.nbsvm.terms import Terms


class Counts(NamedTuple):
    terms: Terms
    by_class: Array  # By fold, class and term.
    weights: Array  # By fold and row: 0 outside the training rows, and 1 on average inside.
    masses: Array  # By fold and class.

    @classmethod
    def learn(cls, data: Dataset, cells: Matrix, trains: Sequence[Array], workers: Workers) -> Self:
        terms, n_classes = Terms.learn(cells, data.schema, trains, workers), len(data.classes)
        by_class = np.zeros((len(trains), n_classes, terms.widths.sum()))
        weights = np.empty((len(trains), data.n_rows))
        for fold, train in enumerate(trains):
            own = data.row_weights[train]
            weights[fold] = np.bincount(train, own / own.mean(), data.n_rows)
        for first in range(0, len(trains), LANES):
            batch = slice(first, first + LANES)
            for rows, bags in terms.bags_by_block(cells, np.arange(len(trains))[batch]):
                count_terms(bags, data.labels[rows], weights[batch, rows].copy(), by_class[batch])
        masses = np.array([np.bincount(data.labels, each, n_classes) for each in weights])
        return cls(terms, by_class, weights, masses)

    def select(self, columns: Array, folds: Array, rows: Array | slice) -> "Counts":
        terms = Terms(self.terms.cuts.take(columns, axis=1)[folds], self.terms.widths[columns])
        shifts = np.repeat(self.terms.firsts[columns] - terms.firsts, terms.widths)
        kept = shifts + np.arange(len(shifts))
        by_class = np.stack([self.by_class[fold].take(kept, axis=1) for fold in folds])
        return Counts(terms, by_class, self.weights[:, rows][folds], self.masses[folds])

    def ratios(self, alpha: float) -> tuple[Array, Array]:
        """Each class's log-count ratios by fold, problem and term, and the size of each fold's vocabulary.

        That holds each column's first term, and any other that occurs. A term that never does gets 0.
        """
        totals = self.by_class.sum(axis=1, keepdims=True)
        is_known = totals > 0
        is_known[..., self.terms.firsts] = True
        sizes = is_known.sum(axis=2, keepdims=True)
        first = positive_classes(self.masses.shape[1]).start
        inside, mass = self.by_class[:, first:], self.masses[:, first:, np.newaxis]

        def shares(counts: Array, rows: Array) -> Array:
            # A row counts as at least one term. Or a lone word would be all that either class ever says.
            return (counts + alpha) / (np.maximum(counts.sum(axis=2, keepdims=True), rows) + alpha * sizes)

        p = shares(inside, mass)
        q = shares(totals - inside, self.masses.sum(axis=1).reshape(-1, 1, 1) - mass)
        return np.log(p / q) * (totals > 0), sizes.ravel()

    def spreads(self, values: Array) -> Array:
        """By fold, the standard deviation of what each column adds to the margins."""
        shares = (self.by_class.sum(axis=1) / self.masses.sum(axis=1, keepdims=True))[:, np.newaxis]
        means, squares = values * shares, values**2 * shares
        if len(self.terms.widths) < values.shape[2]:  # A row has at most one of a column's terms.
            means, squares = (np.add.reduceat(each, self.terms.firsts, axis=2) for each in (means, squares))
        return np.sqrt(np.maximum(squares - means**2, 0).sum(axis=1))
