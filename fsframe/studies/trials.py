"""Which rows a search may see, and which are kept from it."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from fsframe.data.dataset import Dataset
from fsframe.data.learning import known_columns
from fsframe.errors import InputError
from fsframe.evaluation.folds import HOLDOUT_PARTS, Fold, make_folds, make_holdout, resolve_folds
from fsframe.evaluation.setups import View
from fsframe.evaluation.tested import Tested
from fsframe.studies.settings import Settings

Method = Literal["test", "holdout", "nested", "none"]

# The least that a hold-out needs for a useful interval.
HOLDOUT_ROWS = 250
HOLDOUT_CLASS_ROWS = 30
HOLDOUT_CLASS_GROUPS = 10


@dataclass(frozen=True, eq=False)
class Trials:
    """The rows of each search. The first ones are validated, and any last one only gives the subset."""

    method: Method
    data: Dataset
    whole: list[Fold]  # A cross-validation of all the rows.
    outer: list[Fold]
    views: list[View]
    test: Dataset | None = None

    @classmethod
    def choose(cls, data: Dataset, test: Dataset | None, settings: Settings) -> Self:
        cv, seed, validate = settings.folds, settings.seed, settings.validate
        whole = resolve_folds(data, cv, seed)
        everything = [View(None, whole, known_columns(data, None, settings.include))]
        if test is not None or validate == "none":
            return cls("none" if test is None else "test", data, whole, [], everything, test)
        is_number = isinstance(cv, int | np.integer)
        if not is_number and not hasattr(cv, "split"):
            raise InputError("fixed folds leave no rows to validate on. Give cv as a number or a splitter.")
        # A splitter knows which rows belong together, so it sets the unseen ones aside too.
        if is_holdout := validate == "holdout" or (validate == "auto" and _suits_holdout(data)):
            outer = [make_holdout(data, seed)] if is_number else whole[-1:]
        else:
            outer = make_folds(data, cv, seed, cv) if is_number else whole
        bare = data.select(np.arange(0))
        try:
            inner = [
                make_folds(bare.take(rows), cv, seed)
                if is_number
                else resolve_folds(data.take(rows), cv, seed)
                for rows, _ in outer
            ]
        except ValueError:
            raise InputError(
                "once rows are set aside for validation, too few rows, groups or times are left to "
                "cross-validate. Add data, or use --test or --validate none."
            ) from None
        views = [
            View(rows, folds, known_columns(data, rows, settings.include))
            for (rows, _), folds in zip(outer, inner, strict=True)
        ]
        return (
            cls("holdout", data, whole, outer, views)
            if is_holdout
            else cls("nested", data, whole, outer, views + everything)
        )

    @property
    def tested(self) -> Tested:
        if self.test is not None:
            return Tested.of(self.test, np.arange(self.test.n_rows))
        return Tested.of(self.data, np.concatenate([fold.test for fold in self.outer]))

    def unseen(self, search: int) -> Dataset | None:
        """The rows that validate that search."""
        return self.data.take(self.outer[search].test) if search < len(self.outer) else self.test


def _suits_holdout(data: Dataset) -> bool:
    if data.order is not None:
        return True  # Nested folds would begin with too little past to search on.
    units = Tested.of(data, np.arange(data.n_rows)).units_by_class
    minority_units = units[np.argsort(data.class_counts)[-2:]].min() if data.classes else units[0] / 2
    enough_units = HOLDOUT_CLASS_ROWS if data.groups is None else HOLDOUT_CLASS_GROUPS
    return bool(
        data.n_rows >= HOLDOUT_ROWS * HOLDOUT_PARTS
        and data.minority_rows >= HOLDOUT_CLASS_ROWS * HOLDOUT_PARTS
        and minority_units >= enough_units * HOLDOUT_PARTS
    )
