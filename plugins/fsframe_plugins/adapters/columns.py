"""Translate a model's references to the table's columns into positions in one subset."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fsframe import InputError

Names = tuple[str | None, ...]  # None stands for an unknown number of columns, as an encoder makes them.


@dataclass(frozen=True, eq=False)
class Columns:
    """The columns that reach one step of a model."""

    whole: Names  # If the model were fitted on the whole table.
    kept: Names  # On the subset. A category's name is repeated for each of its 0/1 columns.
    types: pd.DataFrame | None = None  # The whole table without rows, until a step may have changed them.
    excluded: tuple[str, ...] = ()  # The model may name these too.

    def names(self, selection: Any) -> list[str]:
        """The columns that names, positions, a slice or a mask pick from the whole table."""
        if isinstance(selection, slice):
            return self._sliced(selection)
        items = list(selection) if np.iterable(selection) and not isinstance(selection, str) else [selection]
        if items and all(isinstance(item, bool | np.bool_) for item in items):
            return [name for name, is_chosen in self.by_name(items).items() if is_chosen]
        return [item if isinstance(item, str) else self._name_at(int(item)) for item in items]

    def positions(self, selection: Any) -> list[int]:
        """Where the selected columns are in the subset. Those that it lacks are left out."""
        names = self.names(selection)
        if None not in self.whole and (unknown := self.unknown(names)):
            raise InputError(f'the model names the column "{unknown[0]}", which does not reach that step.')
        if not self.can_place(names):
            raise _untraceable()
        return [position for name in names for position in self._places.get(name, ())]

    def values(self, given: Any, default: object) -> list[Any]:
        """One value for each of the subset's columns, from a value for each of the table's, or a dict."""
        if not isinstance(given, Mapping):
            given = self.by_name(given)
        if None in self.kept:
            raise _untraceable()
        found = {position: value for key, value in given.items() for position in self.positions(key)}
        return [found.get(position, default) for position in range(len(self.kept))]

    def by_name(self, values: Iterable[Any]) -> dict[str, Any]:
        values, names = list(values), self._sliced(slice(None))
        if len(values) != len(names):
            raise InputError(
                f"the model has a list of {len(values)} values for the {len(names)} columns "
                f"that begin with {', '.join(names[:3])}. Give one for each."
            )
        return dict(zip(names, values, strict=True))

    def unknown(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in self._known]

    def can_place(self, names: Iterable[str]) -> bool:
        """Whether no unknown number of columns comes before any of these."""
        if None not in self.kept:
            return True
        return all(place < self.kept.index(None) for name in names for place in self._places.get(name, ()))

    def only(self, names: list[str]) -> "Columns":
        return Columns(tuple(names), tuple(name for name in names if name in self._places), self.types)

    def blurred(self) -> "Columns":
        """After a step that may add, drop or move columns. Only names can still be followed."""
        return replace(self, whole=(None, *self.whole), kept=self.kept and (None, *self.kept), types=None)

    @cached_property
    def _known(self) -> set[str | None]:
        return {*self.whole, *self.kept, *self.excluded}

    @cached_property
    def _places(self) -> dict[str | None, list[int]]:
        places: dict[str | None, list[int]] = {}
        for position, name in enumerate(self.kept):
            places.setdefault(name, []).append(position)
        return places

    def _name_at(self, position: int) -> str:
        if None in (self.whole[: position + 1] if position >= 0 else self.whole[position:]):
            raise _untraceable()
        if not -len(self.whole) <= position < len(self.whole):
            raise InputError(f"the model asks for column {position} of {len(self.whole)}. They count from 0.")
        return str(self.whole[position])

    def _sliced(self, span: slice) -> list[str]:
        if None in self.whole:
            raise _untraceable()
        names = list(map(str, self.whole))
        if isinstance(span.start, str) or isinstance(span.stop, str):  # As in pandas, the end is included.
            span = pd.Index(names).slice_indexer(span.start, span.stop, span.step)
        return names[span]


def _untraceable() -> InputError:
    return InputError(
        "the model refers to columns after a step that changes their number, so they cannot be found in a "
        'subset. Refer to them by name, with set_output(transform="pandas"), or before that step.'
    )
