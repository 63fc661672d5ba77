"""Samplers: each chooses which training rows a model learns from."""

from fsframe import hookimpl
from fsframe_plugins.samplers.support_vectors import SupportVectors
from fsframe_plugins.samplers.undersampling import Centroid, DensityRows, KMeansRows, RandomRows


@hookimpl
def fsframe_samplers() -> dict[str, type]:
    return {
        "centroid": Centroid,
        "kmeans": KMeansRows,
        "nsdc": DensityRows,
        "random": RandomRows,
        "support_vectors": SupportVectors,
    }
