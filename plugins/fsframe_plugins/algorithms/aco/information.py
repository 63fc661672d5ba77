"""Al-Ani's local importance: what a feature tells about the class, beyond the features already chosen."""

import numpy as np

from fsframe import Array, Dataset, Mask, Search, filter_scores

ALPHA, BETA, GAMMA = 0.3, 1.65, 3  # The published values.
MOST_LEVELS = 8
CLASS_ROWS = 1000  # The most rows read from each class.
MEASURED = 2000
PAIRED = 100  # Pairs grow with the square, so only this many features are compared with each other.
TINY = 1e-9


class LocalImportance:
    def __init__(self, search: Search) -> None:
        data, owners = search.data, search.features.owners
        by_class = [np.flatnonzero(data.strata == label) for label in np.unique(data.strata)]
        rows = np.concatenate([search.rng.permutation(members)[:CLASS_ROWS] for members in by_class])
        self._labels = np.unique(data.strata[rows], return_inverse=True)[1]
        # Of very many columns, only the most promising are measured, and the rest count as telling nothing.
        hopes = search.moves.promise[owners]
        if data.n_features > MEASURED and np.ptp(hopes) == 0:
            hopes = filter_scores(data, rows)
        measured = np.sort(np.argsort(-hopes, kind="stable")[:MEASURED])
        blocks = np.array_split(_levels(data, measured, rows), len(measured) // PAIRED + 1)
        relevance = np.zeros(data.n_features)
        relevance[measured] = np.concatenate([mutual_information(block, self._labels) for block in blocks])
        # A group is represented by its most telling column.
        order = np.lexsort((-relevance, owners))
        columns = order[np.unique(owners[order], return_index=True)[1]]
        # A feature that acts only with others tells nothing alone, and must still get its turn.
        self._relevance = relevance[columns] + relevance.mean() + TINY
        self._paired = np.argsort(-self._relevance * search.moves.promise)[:PAIRED]
        self._levels = _levels(data, columns[self._paired], rows)
        self._alone = relevance[columns[self._paired]]
        self._entropy = entropy(self._levels)
        self._novelty, self._synergy = np.full((2, len(self._paired), len(self._paired)), np.nan)

    def given(self, chosen: Mask) -> Array:
        """The local importance of every feature."""
        members = np.flatnonzero(chosen[self._paired])
        if not len(members):
            return self._relevance
        for member in members[np.isnan(self._novelty[members, 0])]:
            self._compare_with(member)
        distinctness = self._novelty[members].min(axis=0) * self._synergy[members].mean(axis=0)
        factors = np.tanh(ALPHA * distinctness / 2) + TINY  # The paper's 2 / (1 + exp(-x)) - 1.
        importance = self._relevance * factors.mean()
        importance[self._paired] = self._relevance[self._paired] * factors
        return importance

    def _compare_with(self, member: int) -> None:
        shared = mutual_information(self._levels, self._levels[member])
        pairs = self._levels * np.intp(MOST_LEVELS) + self._levels[member]
        together = mutual_information(pairs, self._labels)
        self._novelty[member] = np.maximum(self._entropy - shared, 0) / (self._entropy + TINY)
        self._synergy[member] = BETA * (together / (self._alone + self._alone[member] + TINY)) ** GAMMA


def entropy(levels: Array) -> Array:
    """The entropy of each row of small whole numbers, in nats."""
    width = int(levels.max()) + 1
    cells = levels + width * np.arange(len(levels))[:, np.newaxis]
    shares = np.bincount(cells.ravel(), minlength=width * len(levels)).reshape(-1, width) / levels.shape[1]
    return -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1)


def mutual_information(levels: Array, other: Array) -> Array:
    """The mutual information between each row and `other`."""
    joint = levels * (np.intp(other.max()) + 1) + other
    return np.maximum(entropy(levels) + entropy(other[np.newaxis]) - entropy(joint), 0)


def _levels(data: Dataset, columns: Array, rows: Array) -> Array:
    return np.array([_coarse(levels) for _, block in data.levels(columns, rows) for levels in block])


def _coarse(levels: Array) -> Array:
    """Merge all but the commonest levels into one, so that an identifier tells nothing."""
    places = np.argsort(np.argsort(-np.bincount(levels), kind="stable"))
    return np.minimum(places, MOST_LEVELS - 1).astype(np.uint8)[levels]
