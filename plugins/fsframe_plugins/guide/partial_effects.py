"""Test what each of a few features adds to the others, by backward elimination in an additive model."""

import numpy as np
import pandas as pd

from fsframe import Array, Dataset, Mask, Search, normal_scores

CHANCE_FEATURES = 0.1  # How many features of pure noise are expected to pass, among all.
MOST_LEVELS = 16
RIDGE = 1e-6


def significant_features(search: Search, pool: Mask, rows: Array) -> Mask:
    """The features of the pool that tell something beyond the others that remain. It reads no other rows."""
    from scipy.special import chdtrc  # Slow to import.

    features = search.features
    terms, columns = _terms(search.data, np.flatnonzero(features.to_columns(pool)), rows)
    targets, owners = _targets(search.data, rows), features.owners[columns]
    gram, products = terms @ terms.T + RIDGE * np.eye(len(terms)), terms @ targets
    kept = pool & (search.limits.required | np.isin(np.arange(len(pool)), owners))
    while len(free := np.flatnonzero(kept & ~search.limits.required)):
        used = np.flatnonzero(kept[owners])
        inverse = np.linalg.inv(gram[np.ix_(used, used)])
        slopes = inverse @ products[used]
        unexplained = (np.square(targets).sum(axis=0) - (slopes * products[used]).sum(axis=0)).mean()
        variance = max(unexplained, RIDGE) / max(len(rows) - len(used) - 1, 1)
        blocks = [np.flatnonzero(owners[used] == feature) for feature in free]
        wald = [(slopes[own] * np.linalg.solve(inverse[own][:, own], slopes[own])).sum() for own in blocks]
        p_values = chdtrc([len(own) * targets.shape[1] for own in blocks], np.array(wald) / variance)
        if p_values.max() < CHANCE_FEATURES / search.n_features:
            break
        kept[free[p_values.argmax()]] = False
    return kept


def _terms(data: Dataset, columns: Array, rows: Array) -> tuple[Array, Array]:
    """The model's terms, centred and of length 1, and the column of each.

    A number has its normal score, the square of that, and whether it is missing. A category has its levels.
    """
    by_column = []
    for column, scores in zip(columns, normal_scores(data, columns, rows), strict=True):
        if data.schema.is_categorical[column]:
            levels = pd.factorize(scores)[0]
            commonest = np.argsort(-np.bincount(levels), kind="stable")[:-1][:MOST_LEVELS]
            by_column.append(levels == commonest[:, np.newaxis])
        elif np.isin(scores, [scores.min(), scores.max()]).all():
            by_column.append(scores[np.newaxis])
        else:
            by_column.append(np.array([scores, scores**2, np.isnan(data.column(column)[rows])]))
    terms = np.vstack(by_column, dtype=float)
    terms -= terms.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(terms, axis=1)
    varies = lengths > 1e-9
    return terms[varies] / lengths[varies, np.newaxis], columns.repeat(list(map(len, by_column)))[varies]


def _targets(data: Dataset, rows: Array) -> Array:
    """By row: the target, or one column fewer than the classes. They are centred and uncorrelated."""
    labels = data.labels[rows, np.newaxis]
    targets = labels == np.unique(labels)[1:] if data.classes else labels
    return np.linalg.qr(targets - targets.mean(axis=0))[0]
