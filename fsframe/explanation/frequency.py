"""How often columns are chosen on resampled rows, as in stability selection (Meinshausen and Bühlmann)."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fsframe.data.dataset import Dataset
from fsframe.evaluation.folds import Fold, make_holdout

PARTS = 3  # A resample leaves one out.
CORE = 0.7  # The share of the resamples that must choose one of a group.
STABLE_SHARE = 2 / 3


class Group(NamedTuple):
    """Columns that do the same job."""

    columns: list[str]
    frequency: float


def resample(data: Dataset, seed: int, number: int) -> Fold:
    """Two thirds of the rows to search on. Groups stay whole, and in time the gap is one stretch."""
    own = zlib.crc32(f"{seed} resample {number}".encode())
    if data.order is None:
        return make_holdout(data, own, PARTS)
    places = np.searchsorted(np.sort(data.order), data.order) / data.n_rows
    is_left_out = (places - np.random.default_rng(own).random()) % 1 < 1 / PARTS
    return Fold(np.flatnonzero(~is_left_out), np.flatnonzero(is_left_out))


@dataclass(frozen=True)
class Choices:
    subsets: list[set[str]]  # The columns that each resample's search chose.

    @cached_property
    def frequencies(self) -> dict[str, float]:
        counts = Counter(name for subset in self.subsets for name in sorted(subset))
        return {name: count / len(self.subsets) for name, count in counts.most_common()}

    def group(self, names: Collection[str]) -> Group:
        """With the share of the resamples that chose any of these columns."""
        return Group(list(names), float(np.mean([not each.isdisjoint(names) for each in self.subsets])))

    def is_stable(self, groups: Collection[Collection[str]]) -> bool:
        """Whether most of these groups are nearly always chosen, and little else is."""
        members = {name for group in groups for name in group}
        reliable = np.mean([self.group(each).frequency >= CORE for each in groups])
        covered = np.mean([len(each & members) / len(each) for each in self.subsets])
        return bool(min(reliable, covered) >= STABLE_SHARE)

    def stable_core(self, groups: Iterable[Collection[str]]) -> list[Group]:
        """The groups that are nearly always chosen, and any other column that is. No two share a column."""
        candidates = [*map(self.group, groups), *(self.group([name]) for name in self.frequencies)]
        core, taken = [], set[str]()
        for candidate in sorted(candidates, key=lambda each: -each.frequency):
            group = self.group([name for name in candidate.columns if name not in taken])
            if group.frequency >= CORE:
                core.append(group)
                taken.update(group.columns)
        return core
