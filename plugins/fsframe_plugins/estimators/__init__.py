"""The built-in models and samplers on their own, as scikit-learn and imbalanced-learn estimators."""

from fsframe_plugins.estimators.clusterer import NSDC
from fsframe_plugins.estimators.forests import ForestClassifier, ForestRegressor, UndersampledForestClassifier
from fsframe_plugins.estimators.samplers import (
    CentroidSampler,
    KMeansSampler,
    NSDCSampler,
    RandomSampler,
    SupportVectorSampler,
)
from fsframe_plugins.estimators.svms import NBSVMClassifier, SVMClassifier

__all__ = [
    "NSDC",
    "CentroidSampler",
    "ForestClassifier",
    "ForestRegressor",
    "KMeansSampler",
    "NBSVMClassifier",
    "NSDCSampler",
    "RandomSampler",
    "SVMClassifier",
    "SupportVectorSampler",
    "UndersampledForestClassifier",
]
