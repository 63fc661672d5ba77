"""NSDC as a clusterer."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from fsframe_plugins.estimators.base import PluginEstimator
from fsframe_plugins.samplers.nsdc import cluster
from fsframe_plugins.samplers.undersampling import DensityRows


class NSDC(ClusterMixin, PluginEstimator):  # type: ignore[misc]
    """Negative-selection density clustering (Qiu, Shen, Wang and Wang). It does not scale the columns.

    Parameters
    ----------
    neighbours : int
        The points that a density is measured over.
    threshold : float or None
        The least similarity that links two neighbours, where 0.5 is a typical one. None gives each cluster
        a threshold of its own, from the similarities inside it.

    Attributes
    ----------
    labels_ : each point's cluster, from 0 for the one with the densest centre, or -1 if it is isolated
    centre_indices_ : the number of each cluster's densest point
    """

    _plugin = DensityRows

    def __init__(self, neighbours: int = 10, *, threshold: float | None = None) -> None:
        self.neighbours = neighbours
        self.threshold = threshold

    def fit(self, X: Any, y: object = None) -> Self:
        checked = self._start()
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, order="C")
        found = cluster(csr_array(X) if issparse(X) else X, checked.neighbours, checked.threshold)
        self.labels_, self.centre_indices_ = found.labels, found.centres
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
