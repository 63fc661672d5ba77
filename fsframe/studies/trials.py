"""Which rows a search may see, and which are kept from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from fsframe.data.dataset import Dataset
from fsframe.errors import InputError
from fsframe.evaluation.folds import HOLDOUT_PARTS, Fold, make_folds, make_holdout, require_enough_rows
from fsframe.evaluation.tested import Tested
from fsframe.studies.settings import Settings

Method = Literal["test", "holdout", "nested", "none"]

# The least that a hold-out needs for a useful interval.
HOLDOUT_ROWS = 250
HOLDOUT_CLASS_ROWS = 30
HOLDOUT_CLASS_GROUPS = 10


@dataclass(frozen=True, eq=False)
class Trials:
    """Pairs of rows to search on and rows to validate on."""

    method: Method
    data: Dataset
    folds: list[Fold]
    test: Dataset | None = None

    @classmethod
    def choose(cls, data: Dataset, test: Dataset | None, settings: Settings) -> Self:
        require_enough_rows(data, settings.folds)
        if test is not None:
            return cls("test", data, [], test)
        if settings.validate == "none":
            return cls("none", data, [])
        if settings.validate == "holdout" or (settings.validate == "auto" and _suits_holdout(data)):
            trials = cls("holdout", data, [make_holdout(data, settings.seed)])
        else:
            trials = cls("nested", data, make_folds(data, settings.folds, settings.seed, settings.folds))
        try:
            for fold in trials.folds:
                make_folds(data.select(np.arange(0)).take(fold.train), settings.folds, settings.seed)
        except InputError:
            raise InputError(
                "once rows are set aside for validation, too few rows, groups or times are left to "
                "cross-validate. Add data, or use --test or --validate none."
            ) from None
        return trials

    @property
    def needs_final_search(self) -> bool:
        """Whether the reported subset comes from one more search, on all rows."""
        return self.method in ("nested", "none")

    @property
    def n_searches(self) -> int:
        return len(self.folds) + (self.test is not None) + self.needs_final_search

    @property
    def tested(self) -> Tested:
        if self.test is not None:
            return Tested.of(self.test, np.arange(self.test.n_rows))
        return Tested.of(self.data, np.concatenate([fold.test for fold in self.folds]))

    def __iter__(self) -> Iterator[tuple[Dataset, Dataset]]:
        if self.test is not None:
            yield self.data, self.test
        for fold in self.folds:
            yield self.data.take(fold.train), self.data.take(fold.test)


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
