"""A fitted NBSVM."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from fsframe import Array, Matrix, Workers
from fsframe_plugins._shared.margins import as_probabilities, positive_classes
from fsframe_plugins._shared.simd import LANES
from fsframe_plugins._shared.stored_arrays import require_below, require_shape
from fsframe_plugins.evaluators.nbsvm.dual import sums
from fsframe_plugins.evaluators.nbsvm.terms import Terms, as_cells


@dataclass(frozen=True)
class NbsvmModel:
    terms: Terms
    values: Array  # What a term adds to a margin, by problem and then term.
    biases: Array  # 0, unless a class had no training rows.
    importances: Array
    losses: Array  # Of the refinement, by epoch.

    def predict(self, values: Matrix, workers: Workers) -> Array:
        return as_probabilities(self.margins(values, workers))

    def margins(self, values: Matrix, workers: Workers) -> Array:
        """The margins, by row and then problem."""
        cells = as_cells(values, np.isnan(self.terms.cuts[0]))
        batches = [self.values[first : first + LANES] for first in range(0, len(self.values), LANES)]
        blocks = (bags for _, bags in self.terms.bags_by_block(cells, np.array([0])))
        totals = [np.vstack([sums(bags, each) for each in batches]) for bags in blocks]
        return np.hstack(totals).T + self.biases

    def to_arrays(self) -> dict[str, Array]:
        return {name: each for name, each in vars(self).items() if name != "terms"} | self.terms._asdict()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_features: int, n_classes: int) -> Self:
        cuts, widths, values = arrays["cuts"], arrays["widths"], arrays["values"]
        n_problems = len(positive_classes(n_classes))
        require_shape(cuts, 1, n_features)
        require_shape(widths, n_features)
        require_shape(arrays["importances"], n_features)
        require_below(widths - 1, values.size)
        require_shape(values, n_problems, widths.sum())
        require_shape(arrays["biases"], n_problems)
        terms = Terms(cuts.astype(float), widths.astype(np.intp))
        return cls(terms, values, arrays["biases"], arrays["importances"], arrays["losses"])
