"""Any imbalanced-learn sampler."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fsframe import Array, Dataset, InputError
from fsframe_plugins.adapters.inputs import AsGiven, Numbers
from fsframe_plugins.adapters.template import Template, quietly


class AnyResampler:
    """A sampler from imbalanced-learn, or any object with its fit_resample method."""

    holds_gil = True

    def __init__(self, thing: Any, values: Mapping[str, object]) -> None:
        from sklearn.utils import get_tags

        self._template = Template(thing, values, "fit_resample", "imbalanced-learn sampler")
        tags = get_tags(self._template.object).input_tags
        self.takes_sparse, self._allows_nan, self._reads_text = tags.sparse, tags.allow_nan, tags.string

    def sample(self, data: Dataset, seed: int, evaluator: object = None) -> Array | Dataset:
        template = self._template
        reads_categories = self._reads_text and data.schema.categories
        inputs = AsGiven(data.schema) if reads_categories else Numbers.learn(data, self._allows_nan)
        with quietly():
            sampler = template.copy(seed)
            rows, targets = sampler.fit_resample(inputs(data.values), template.targets(data))
        # With shrinkage, an oversampler names its rows and yet moves them.
        if hasattr(sampler, "sample_indices_") and not getattr(sampler, "shrinkage", None):
            return np.asarray(sampler.sample_indices_)
        if data.weights is not None:
            raise InputError(f"{template.name} makes up rows, which have no weights. Drop the weights or it.")
        return Dataset(inputs.decode(rows), data.schema, template.labels_of(targets, data), data.classes)
