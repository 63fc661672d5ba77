"""The data sets on which subsets are compared, their fixed splits, and the judge."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import fsframe
from harness import data_path, load, table_path

LARGE = ("madelon", "sylva", "spambase")
SMALL = ("arrhythmia", "ionosphere", "sonar", "colon")
PUBLIC = (*LARGE, "musk", *SMALL)
KINDS = {
    "large": (*LARGE, "cells", "attrition", "optdigits", "splice"),
    "small": ("musk", "arrhythmia", "ionosphere", "sonar", "alzheimer"),
    "wide": ("colon", "prostate"),
}
ALL = [name for names in KINDS.values() for name in names]
# Which classes count as one, where a set has several.
POSITIVE = {
    "optdigits": lambda names: names.astype(int) % 2,
    "splice": lambda names: names == "N",
}
JUDGE_TREES = 500


def redundant(rng):
    """Six causes of falling strength, each seen through eight noisy copies, among 52 columns of noise."""
    causes = rng.normal(size=(1500, 6))
    labels = causes @ np.linspace(1.5, 0.5, 6) + rng.normal(size=1500) > 0
    copies = causes.repeat(8, axis=1) + rng.normal(scale=0.3, size=(1500, 48))
    return np.hstack([copies, rng.normal(size=(1500, 52))]), labels


def interacting(rng):
    """Two pairs that tell nothing apart, and one weak column, among 55 columns of noise."""
    X = rng.normal(size=(2000, 60))
    return X, X[:, 0] * X[:, 1] + X[:, 2] * X[:, 3] + 0.4 * X[:, 4] + rng.normal(scale=0.5, size=2000) > 0


def rare(rng):
    """50 : 1, with six shifted columns among 94 of noise."""
    X, labels = rng.normal(size=(10_200, 100)), np.arange(10_200) < 200
    X[labels, :6] += np.linspace(1.2, 0.5, 6)
    return X, labels


PLANTED = {"redundant": redundant, "interacting": interacting, "rare": rare}


@cache
def data_set(name):
    if name in PLANTED:
        rng = np.random.default_rng(0)
        X, labels = PLANTED[name](rng)
        return rng.permutation(X, axis=1), labels.astype(int)
    if name == "arrhythmia":
        frame = pd.read_csv(table_path(name))
        return frame.drop(columns="class").to_numpy(float), (frame["class"] != 1).to_numpy(int)
    if name in PUBLIC:
        return load(name)
    # A category is its level's number, for every method alike.
    data = fsframe.read_data(data_path("formats/prostate.mat") if name == "prostate" else table_path(name))
    labels = POSITIVE[name](np.array(data.classes)[data.labels]) if name in POSITIVE else data.labels
    return data.values, labels.astype(int)


def split_numbers(name):
    return range(3 if name in (*KINDS["large"], *PLANTED) else 10)


def split(name, number):
    """X_train, X_test, y_train and y_test."""
    X, y = data_set(name)
    return train_test_split(X, y, test_size=0.3, stratify=y, random_state=number)


def judge(name, number, columns):
    """The held-out AUC of scikit-learn forests, one for each balanced part of the training rows."""
    X_train, X_test, y_train, y_test = split(name, number)
    minority, majority = sorted((np.flatnonzero(y_train == label) for label in (0, 1)), key=len)
    parts = np.array_split(
        np.random.default_rng(0).permutation(majority), round(len(majority) / len(minority))
    )
    votes = 0
    for seed, part in enumerate(parts):
        rows = np.concatenate([minority, part])
        forest = RandomForestClassifier(JUDGE_TREES // len(parts), random_state=seed)
        forest.fit(X_train[np.ix_(rows, columns)], y_train[rows])
        votes += forest.predict_proba(X_test[:, columns])[:, 1]
    return roc_auc_score(y_test, votes)
