"""An evaluator in one file: fsframe search --plugin nearest_centre.py --evaluator centre"""

import numpy as np

from fsframe import InputError


class NearestCentre:
    """The nearer a row is to a class's mean, the likelier that class."""

    def fit(self, data, seed, workers):
        if np.isnan(data.values).any() or data.weights is not None or not data.class_counts.all():
            raise InputError("centre takes no missing values, weights or tiny classes. Use rf_us.")
        centres = [data.values[data.labels == label].mean(axis=0) for label in range(len(data.classes))]
        return Centres(np.array(centres), data.values.std(axis=0) + 1e-9)


class Centres:
    def __init__(self, centres, spread):
        self.centres, self.spread = centres, spread

    def predict(self, values, workers):
        distances = (((values[:, None] - self.centres) / self.spread) ** 2).mean(axis=2)
        nearness = 1 / (1 + distances)
        return nearness / nearness.sum(axis=1, keepdims=True)


def fsframe_evaluators():
    return {"centre": NearestCentre}
