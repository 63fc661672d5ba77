"""From a target column to class numbers."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.schema import spelling
from fsframe.errors import InputError, listing, plural, suggestion

USUAL_NAMES = ("class", "label", "target")
MOST_CLASSES = 256
LIKELY_CLASSES = 20
MOST_NOTES = 3
FEW_ROWS = 5


def guess_target(columns: Sequence[str]) -> str:
    usual = [name for name in columns if name.casefold() in USUAL_NAMES]
    if len(usual) > 1:
        raise InputError(f'both "{usual[0]}" and "{usual[1]}" could be the target. Name one with --target.')
    return usual[0] if usual else columns[-1]


@dataclass(frozen=True)
class Labels:
    """The classes, and the number of the class that each label belongs to."""

    classes: tuple[str, ...]
    numbers: dict[str, int]
    others: int | None = None  # The class of any other label, where one stands against the rest.
    notes: tuple[str, ...] = ()
    is_text: bool = False  # Given in Python as strings, so that "1" must not come back as 1.

    @classmethod
    def infer(cls, cells: "pd.Series[Any]", positive: object) -> Self:
        names: dict[str, str] = {}
        counts: dict[str, int] = {}
        notes: tuple[str, ...] = ()
        for value, count in cells.astype(object).value_counts().items():  # The commonest spelling is first.
            name = names.setdefault(label_key(value), _name(value))
            if name != _name(value) and len(notes) < MOST_NOTES:
                notes += (f'Read the label "{_name(value)}" as "{name}".',)
            counts[label_key(value)] = counts.get(label_key(value), 0) + count
        keys = sorted(names, key=_natural_order)
        if len(keys) < 2:
            raise InputError(
                f'the target "{cells.name}" has only one class, "{names[keys[0]]}". '
                "Add rows of another, or name another column with --target."
            )
        if positive is not None:
            chosen = label_key(positive)
            if chosen not in names:
                hint = suggestion(str(positive), [names[key] for key in keys])
                raise InputError(f'the target "{cells.name}" has no class "{positive}". {hint}')
            if len(keys) > 2:
                return cls((f"not {names[chosen]}", names[chosen]), {chosen: 1}, others=0, notes=notes)
            keys.sort(key=lambda key: key == chosen)
        elif len(keys) == 2:
            keys.sort(key=lambda key: -counts[key])
        else:
            _require_few(keys, cells)
            if len(keys) > LIKELY_CLASSES and all(key.lstrip("-").isdecimal() for key in keys):
                way_out = "For a quantity, add --task regression and an evaluator such as rf."
                notes += (f"Read {len(keys)} numbers as classes. {way_out}",)
            elif rare := [f'"{names[key]}" ({counts[key]})' for key in keys if counts[key] < FEW_ROWS]:
                notes += (f"Classes with very few rows, which could be typing errors: {listing(rare)}.",)
        return cls(
            tuple(names[key] for key in keys), {key: number for number, key in enumerate(keys)}, notes=notes
        )

    def encode(self, cells: "pd.Series[Any]", source: str) -> Array:
        numbers = self.look_up(cells)
        if (numbers < 0).any():
            require_labels(cells, source)
            unknown = str(cells.iloc[numbers.argmin()])
            hint = suggestion(unknown, self.classes)
            raise InputError(f'{source} has the class "{unknown}", which the training rows lack. {hint}')
        return numbers

    def look_up(self, cells: "pd.Series[Any]") -> Array:
        """With -1 for a label that is missing or unknown."""
        codes, values = pd.factorize(cells)
        others = -1 if self.others is None else self.others
        return np.array([*(self.numbers.get(label_key(value), others) for value in values), -1], np.intp)[
            codes
        ]


def _name(value: object) -> str:
    text = spelling(value).strip()
    if re.fullmatch(r"[-+]?\d+\.\d*([eE][-+]\d+)?|\+\d+", text) and float(text).is_integer():
        return spelling(float(text))
    return text


def label_key(value: object) -> str:
    # Some exports end each label with a full stop, in the test file alone.
    return unicodedata.normalize("NFKC", _name(value)).casefold().removesuffix(".")


def _natural_order(key: str) -> tuple[float, str]:
    try:
        return float(key), key
    except ValueError:
        return np.inf, key


def require_labels(cells: "pd.Series[Any]", source: str) -> None:
    missing = cells.index[cells.isna()]
    if len(missing):
        raise InputError(
            f'the target "{cells.name}" is missing in {plural(len(missing), "row")} of {source}, '
            f"first in row {missing[0]}. Fill in the labels, or remove those rows."
        )


def most_classes(n_rows: int) -> int:
    return min(MOST_CLASSES, max(3, n_rows // 2))


def _require_few(keys: list[str], cells: "pd.Series[Any]") -> None:
    if len(keys) > most_classes(len(cells)):
        raise InputError(
            f'the target "{cells.name}" has {len(keys):,} different values in {len(cells):,} rows, so it '
            "looks like a quantity or an identifier, not classes. Name the class column with --target, "
            "or use --task regression."
        )
