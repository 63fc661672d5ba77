"""Other libraries' models and samplers. scikit-learn is slow to import, so that waits until one is used."""

from fsframe import hookimpl
from fsframe_plugins.adapters.estimator import AnyEstimator
from fsframe_plugins.adapters.resampler import AnyResampler


@hookimpl
def fsframe_adapters() -> dict[str, type]:
    return {"evaluator": AnyEstimator, "sampler": AnyResampler}
