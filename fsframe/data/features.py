"""Features, which a search selects: each is one column, or a group of columns."""

import re
import sys
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Self

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.errors import InputError, suggestion


@dataclass(frozen=True, eq=False)
class Features:
    names: tuple[str, ...]  # A lone column's name, or a group's.
    columns: tuple[str, ...]
    owners: Array  # For each column, the number of its feature.
    excluded: tuple[str, ...]

    @classmethod
    def of(
        cls,
        columns: Sequence[str],
        groups: Mapping[str, Sequence[str]] | None = None,
        excluded: Sequence[str] = (),
    ) -> Self:
        """A group lists names, or patterns such as `colour_*`. Excluded columns leave their groups."""
        known = dict.fromkeys([*columns, *excluded])
        in_order = sorted(known)
        group_of: dict[str, str] = {}
        for group, patterns in (groups or {}).items():
            members = [column for pattern in patterns for column in _matches(pattern, in_order, group)]
            if group in known and group not in members:
                raise InputError(f'the feature group "{group}" has the name of another column. Rename it.')
            for column in members:
                if group_of.setdefault(column, group) != group:
                    raise InputError(
                        f'column "{column}" is in the feature groups "{group_of[column]}" and "{group}". '
                        "Take it out of one, or merge them."
                    )
        numbers: dict[str, int] = {}
        owners = [numbers.setdefault(group_of.get(column, column), len(numbers)) for column in columns]
        return cls(tuple(numbers), tuple(columns), np.array(owners), tuple(excluded))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def is_grouped(self) -> bool:
        return len(self.names) < len(self.owners)

    def require(self, names: Iterable[str], owner: str) -> None:
        """Refuse a name that is no column or group."""
        known = dict.fromkeys([*self.names, *self.columns, *self.excluded])
        for name in names:
            if name not in known:
                raise InputError(
                    f'"{name}" in {owner} is no feature column or group. {suggestion(name, known)}'
                )

    def to_columns(self, masks: Masks) -> Masks:
        return masks[..., self.owners] if self.is_grouped else masks

    def holding(self, columns: Mask) -> Mask:
        """The features that hold any of these columns."""
        return self.total(columns) > 0

    def total(self, values: Array) -> Array:
        """For each feature, the sum of its columns' values."""
        return np.bincount(self.owners, values, len(self))


def _matches(pattern: str, columns: list[str], group: str) -> list[str]:
    """The column of that name, or else those that fit the pattern. `columns` is sorted."""

    def starting_with(prefix: str) -> list[str]:
        return columns[bisect_left(columns, prefix) : bisect_left(columns, prefix + chr(sys.maxunicode))]

    if starting_with(pattern)[:1] == [pattern]:
        return [pattern]
    found = [name for name in starting_with(re.split(r"[*?[]", pattern)[0]) if fnmatchcase(name, pattern)]
    if not found:
        raise InputError(
            f'"{pattern}" in the feature group "{group}" matches no feature column. '
            f"{suggestion(pattern, columns)}"
        )
    return found
