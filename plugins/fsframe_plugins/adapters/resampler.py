"""Any imbalanced-learn sampler."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fsframe import Array, Dataset, InputError
from fsframe_plugins.adapters.inputs import NumericInputs
from fsframe_plugins.adapters.template import Template, running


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
        inputs = NumericInputs.learn(data, self._allows_nan, keeps_codes=self._reads_text)
        with running(template.config):
            sampler = _suited(template.copy(seed), data.schema.is_categorical)
            rows, targets = sampler.fit_resample(inputs(data.values), template.targets(data))
        # With shrinkage, an oversampler names its rows and yet moves them.
        if hasattr(sampler, "sample_indices_") and not getattr(sampler, "shrinkage", None):
            return np.asarray(sampler.sample_indices_)
        if data.weights is not None:
            raise InputError(f"{template.name} makes up rows, which have no weights. Drop the weights or it.")
        labels = np.array(list(map(template.labels_by_name(data).get, targets.tolist())))
        values = inputs.decode(rows)
        if data.schema.categories and isinstance(values, np.ndarray):
            values[(values < 0) & data.schema.is_categorical] = np.nan
        return Dataset(values, data.schema, labels, data.classes)


def _suited(sampler: Any, is_categorical: Array) -> Any:
    """Fit SMOTENC to the subset's categorical columns, or swap it where the subset has only one kind."""
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

    if not isinstance(sampler, SMOTENC):
        return sampler
    if is_categorical.any() and not is_categorical.all():
        return sampler.set_params(categorical_features=np.flatnonzero(is_categorical))
    sibling = SMOTEN() if is_categorical.all() else SMOTE()
    shared = ("sampling_strategy", "random_state", "k_neighbors")
    return sibling.set_params(**{name: getattr(sampler, name) for name in shared})
