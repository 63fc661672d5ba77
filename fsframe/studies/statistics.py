"""Which differences between strategies are real, and how steady a choice of features is."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import stats

from fsframe.arrays import Array
from fsframe.validation.intervals import LEVEL

ALPHA = round(1 - LEVEL, 6)


class Difference(NamedTuple):
    better: str
    worse: str
    lead: float
    p: float  # After Holm's correction.

    @property
    def is_real(self) -> bool:
        return self.p <= ALPHA


def stability(subsets: Sequence[Collection[str]], n_features: int) -> float | None:
    """Nogueira, Sechidis and Brown's stability: 1 if all subsets are the same, and about 0 if random."""
    n, holders = len(subsets), Counter(name for subset in subsets for name in subset)
    shares = np.array(list(holders.values())) / n
    by_chance = shares.sum() * (1 - shares.sum() / n_features)
    return float(1 - n / (n - 1) * (shares @ (1 - shares)) / by_chance) if n > 1 and by_chance > 0 else None


def standard_error(scores: Array, overlap: float) -> float:
    """Nadeau and Bengio's standard error of a mean over splits. `overlap` is test over training rows."""
    return float(np.sqrt((1 / len(scores) + overlap) * scores.var(ddof=1)))


def margin(scores: Array, overlap: float) -> float:
    """Half the width of the mean's interval."""
    return float(stats.t.ppf(1 - ALPHA / 2, len(scores) - 1)) * standard_error(scores, overlap)


def over_splits(scores: Mapping[str, Array], overlap: float) -> list[Difference]:
    """Corrected paired t-tests, from each contender's scores on the same splits."""

    def test(leads: Array) -> float:
        if np.ptp(leads) < 1e-12:  # Few test rows can give equal leads by chance, so only their signs count.
            return 2.0 ** (1 - len(leads))
        return 2 * float(stats.t.sf(leads.mean() / standard_error(leads, overlap), len(leads) - 1))

    return _pairwise(scores, test)


def over_data_sets(scores: Mapping[str, Array]) -> tuple[dict[str, float], float | None, list[Difference]]:
    """Mean ranks from 1, Friedman's p, and Wilcoxon tests that can pass only if that does (Demšar).

    Friedman's test needs three contenders, and scores that are not all tied. Otherwise its p is None.
    """
    table = np.array(list(scores.values())).round(12)
    ranks = stats.rankdata(-table, axis=0).mean(axis=1)
    can_test = len(table) > 2 and np.ptp(table, axis=0).any()
    overall = float(stats.friedmanchisquare(*table).pvalue) if can_test else None
    pairs = _pairwise(scores, lambda leads: float(stats.wilcoxon(leads).pvalue))
    gated = [pair._replace(p=max(pair.p, overall or 0.0)) for pair in pairs]
    return dict(zip(scores, ranks.tolist(), strict=True)), overall, gated


def holm(values: Array) -> Array:
    order = np.argsort(values, kind="stable")
    corrected = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)]


def _pairwise(scores: Mapping[str, Array], test: Callable[[Array], float]) -> list[Difference]:
    pairs = list(combinations(sorted(scores, key=lambda name: -scores[name].mean()), 2))
    leads = [(scores[better] - scores[worse]).round(12) for better, worse in pairs]
    values = holm(np.array([test(each) if each.any() else 1.0 for each in leads]))
    return [
        Difference(*pair, float(each.mean()), float(p))
        for pair, each, p in zip(pairs, leads, values, strict=True)
    ]
