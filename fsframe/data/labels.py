"""From a target column to class numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.cells import spelling
from fsframe.data.dataset import as_class_values
from fsframe.errors import InputError, flag, listing, plural, suggestion

USUAL_NAMES = ("class", "label", "target")
MOST_CLASSES = 256
LIKELY_CLASSES = 20
MOST_NOTES = 3
FEW_ROWS = 5
STRAY_SHARE = 0.1  # Of a label's rows. A rarer spelling is a slip.
OPPOSITES = ("0 1", "-1 1", "false true", "f t", "no yes", "n y", "negative positive", "neg pos")
AFFIRMATIVE = {frozenset(pair.split()): pair.split()[1] for pair in OPPOSITES}
OPPOSITE_WORDS = set(" ".join(OPPOSITES).split())


def guess_target(columns: Sequence[str]) -> str:
    usual = [name for name in columns if name.casefold() in USUAL_NAMES]
    if len(usual) > 1:
        raise InputError(
            f'both "{usual[0]}" and "{usual[1]}" could be the target. Name one with {flag("target")}.'
        )
    return usual[0] if usual else columns[-1]


@dataclass(frozen=True)
class Labels:
    """The classes, and the number of the class that each label belongs to."""

    classes: tuple[str, ...]  # Of two, the second is the positive one.
    numbers: dict[str, int]  # By `label_key`. A class's own name needs no entry.
    others: int | None = None  # The class of any other label, where one stands against the rest.
    notes: tuple[str, ...] = ()
    given: Sequence[str | float] | None = None  # Each class as a program gave it, so that "1" stays text.

    @classmethod
    def infer(cls, cells: "pd.Series[Any]", positive: object, is_exact: bool = False) -> Self:
        """In a file, labels that differ only in spelling are one class. Exact and declared ones never are."""
        rows_by_value = cells.astype(object).value_counts()  # The commonest spelling is first.
        is_literal = is_exact or cells.dtype == "category"
        name_of, apart = (spelling, set()) if is_literal else (_name, _apart_by_case(rows_by_value))

        def key_of(value: object) -> str:
            return name_of(value) if is_literal or label_key(value) in apart else label_key(value)

        values: dict[str, Any] = {}
        counts: Counter[str] = Counter()
        notes: tuple[str, ...] = ()
        if apart:
            kept = sorted({_name(value) for value in rows_by_value.index if label_key(value) in apart})
            notes += (f"These labels differ only in case, and stay different classes: {listing(kept)}.",)
        for value, count in rows_by_value.items():
            usual = name_of(values.setdefault(key_of(value), value))
            if usual != name_of(value) and len(notes) < MOST_NOTES:
                notes += (f'Read the label "{name_of(value)}" as "{usual}".',)
            counts[key_of(value)] += count
        names, keys = (
            {key: name_of(value) for key, value in values.items()},
            sorted(values, key=_natural_order),
        )
        if len(keys) < 2:
            raise InputError(
                f'the target "{cells.name}" has only one class, "{names[keys[0]]}". '
                f"Add rows of another, or name another column with {flag('target')}."
            )
        loose = {key: label_key(values[key]) for key in keys}
        shared = Counter(loose.values())
        numbers = {loose[key]: key for key in keys if shared[loose[key]] == 1}
        if positive is not None:
            chosen = key_of(positive) if key_of(positive) in names else numbers.get(label_key(positive))
            if chosen is None:
                hint = suggestion(str(positive), [names[key] for key in keys])
                raise InputError(f'the target "{cells.name}" has no class "{positive}". {hint}')
            if len(keys) > 2:
                spellings = {loose[chosen]: 1} if loose[chosen] in numbers else {}
                return cls((f"not {names[chosen]}", names[chosen]), spellings, others=0, notes=notes)
            keys.sort(key=lambda key: key == chosen)
        elif len(keys) == 2:
            affirmative = AFFIRMATIVE.get(frozenset(loose.values()))
            keys.sort(key=lambda key: (loose[key] == affirmative, -counts[key]))
        else:
            _require_few(keys, cells)
            if len(keys) > LIKELY_CLASSES and all(key.lstrip("-").isdecimal() for key in keys):
                notes += (f"Read {len(keys)} numbers as classes. For regression, add --task regression.",)
            elif rare := [f'"{names[key]}" ({counts[key]})' for key in keys if counts[key] < FEW_ROWS]:
                notes += (f"Classes with very few rows, which could be typing errors: {listing(rare)}.",)
        return cls(
            tuple(names[key] for key in keys),
            {spelled: keys.index(key) for spelled, key in numbers.items()},
            notes=notes,
            given=[_plain(values[key]) for key in keys] if is_exact else None,
        )

    @property
    def values(self) -> Array:
        """Each class as a program spells it."""
        if self.given is None:
            return as_class_values(self.classes)
        is_mixed = len({isinstance(value, str) for value in self.given}) > 1
        return np.array(self.given, object if is_mixed else None)

    def encode(self, cells: "pd.Series[Any]", source: str) -> Array:
        numbers = self.look_up(cells)
        if (numbers < 0).any():
            require_labels(cells, source)
            unknown = str(cells.iloc[numbers.argmin()])
            hint = suggestion(unknown, self.classes)
            raise InputError(f'{source} has the class "{unknown}", which the training rows lack. {hint}')
        return numbers

    def look_up(self, cells: "pd.Series[Any]") -> Array:
        """Each label's class number, or -1 if it is missing or unknown."""
        codes, values = pd.factorize(cells)
        others = -1 if self.others is None else self.others
        exact = {name: number for number, name in enumerate(self.classes)}
        numbers = [exact.get(spelling(value), self.numbers.get(label_key(value), others)) for value in values]
        return np.array([*numbers, -1], np.intp)[codes]


def _apart_by_case(rows_by_value: "pd.Series[int]") -> set[str]:
    """The keys under which case tells classes apart, as in Aa and aa, or hid and hId.

    It does where two spellings are well filled, unless they are one word in the usual cases: Yes, yes or YES.
    """
    spellings: dict[str, Counter[str]] = {}
    for value, count in rows_by_value.items():
        spellings.setdefault(label_key(value), Counter())[_name(value).removesuffix(".")] += count
    apart = set()
    for key, counts in spellings.items():
        filled = [
            name for name, count in counts.items() if count >= max(FEW_ROWS, STRAY_SHARE * counts.total())
        ]
        is_word = len(key) > 2 or key == "no" or all(each in OPPOSITE_WORDS for each in spellings)
        are_usual = all(
            name in (name.lower(), name.upper(), name.capitalize(), name.title()) for name in filled
        )
        if len(filled) > 1 and not (is_word and are_usual):
            apart.add(key)
    return apart


def _plain(value: object) -> str | float:
    """The label as a type that JSON can store."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)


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
            "looks like a quantity or an identifier, not classes. "
            f"Name the class column with {flag('target')}, "
            f"or use {flag('task')} regression."
        )
