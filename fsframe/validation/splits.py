"""Which rows a search may see, and which are kept from it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, Self

import numpy as np

from fsframe.arrays import Array
from fsframe.config.plan import Plan, Settings
from fsframe.data.dataset import Dataset
from fsframe.data.features import Features
from fsframe.data.model_inputs import digest_of
from fsframe.data.table import Table
from fsframe.data.text.idf import as_taught, known_columns
from fsframe.errors import InputError, flag
from fsframe.evaluation.folds import (
    HOLDOUT_PARTS,
    Fold,
    SplitterError,
    inner_folds,
    last_fold,
    make_folds,
    make_holdout,
    resolve_folds,
    splits_groups,
)
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.scorer import Scorer, ScorerInputs, SearchRows
from fsframe.evaluation.targets import Targets, can_pool
from fsframe.search.constraints import Constraints
from fsframe.validation.autocorrelation import in_time_blocks
from fsframe.validation.forward import find_dates

Method = Literal["test", "holdout", "nested", "none"]

# The least that a hold-out needs for a useful interval.
HOLDOUT_ROWS = 250
HOLDOUT_CLASS_ROWS = 30
HOLDOUT_CLASS_GROUPS = 10


@dataclass(frozen=True, eq=False)
class Splits:
    """The rows of each search. The first ones are validated, and any last one only gives the subset."""

    method: Method
    table: Table
    whole: list[Fold]  # A cross-validation of all the rows.
    outer: list[Fold]
    views: list[SearchRows]

    @classmethod
    def choose(cls, table: Table, settings: Settings) -> Self:
        data, cv, seed, validate = table.data, settings.folds, settings.seed, settings.validate
        whole = folds_of(table, cv, seed)
        table = table.warned(split_warnings(table, whole))
        everything = [SearchRows(None, whole, known_columns(data, None, settings.include))]
        if table.test is not None or validate == "none":
            return cls("none" if table.test is None else "test", table, whole, [], everything)
        is_number = isinstance(cv, int | np.integer)
        # A splitter knows which rows belong together, so it sets the unseen ones aside too.
        is_holdout = validate == "holdout" or (validate == "auto" and _suits_holdout(data))
        if is_holdout:
            outer = [make_holdout(data, seed)] if is_number else last_fold(data, cv, whole)
        else:
            outer = make_folds(data, cv, seed, cv) if is_number else whole
        views = cls.around(table, outer, settings, f"use {flag('test')} or {flag('validate')} none").views
        if is_holdout:
            return cls("holdout", table, whole, outer, views)
        return cls("nested", table, whole, outer, views + everything)

    @classmethod
    def around(cls, table: Table, outer: list[Fold], settings: Settings, way_out: str) -> Self:
        """Splits with one search on each of these folds' training rows."""
        data, cv, seed = table.data, settings.folds, settings.seed
        bare, is_number = data.select(np.arange(0)), isinstance(cv, int | np.integer)
        if not is_number and not hasattr(cv, "split"):
            raise InputError("fixed folds leave no rows to validate on. Give cv as a number or a splitter.")
        try:
            inner = [
                make_folds(bare.take(rows), cv, seed) if is_number else inner_folds(data, cv, rows, seed)
                for rows, _ in outer
            ]
        except SplitterError:
            raise
        except ValueError:
            raise InputError(
                "once rows are set aside for validation, too few rows, groups or times are left to "
                f"cross-validate. Add data, or {way_out}.{_grouping_hint(table)}"
            ) from None
        views = [
            SearchRows(rows, folds, known_columns(data, rows, settings.include))
            for (rows, _), folds in zip(outer, inner, strict=True)
        ]
        return cls("nested", table, outer, outer, views)

    @property
    def data(self) -> Dataset:
        return self.table.data

    @cached_property
    def tested(self) -> Targets:
        data = self.table.test or self.data
        tests = [fold.test for fold in self.outer] or [np.arange(data.n_rows)]
        tested = Targets.of_folds(data, tests, can_pool(data, tests))
        return tested if data.order is None else in_time_blocks(tested, data.order[np.concatenate(tests)])

    @cached_property
    def dates(self) -> dict[str, Array]:
        return find_dates(self.data, self.table.test)

    @property
    def tested_rows(self) -> Array:
        return np.concatenate([fold.test for fold in self.outer])

    @property
    def fingerprint(self) -> str:
        """A digest of the data as it was read, and of how its rows are split."""
        parts: list[object] = []
        for data in filter(None, (self.data, self.table.test)):
            parts += [data.schema.names, dict(data.schema.categories), data.classes]
            parts += [data.values, data.labels, data.weights, data.groups, data.order]
        folds = [*self.outer, *(fold for view in self.views for fold in view.folds)]
        return digest_of(*parts, *(rows for fold in folds for rows in fold))

    def unseen(self, search: int, seen: Dataset) -> Dataset | None:
        """The rows that validate that search, with the vocabulary of those that it saw."""
        rows = self.data.take(self.outer[search].test) if search < len(self.outer) else self.table.test
        return rows and as_taught(rows, seen)

    def table_for(self, search: int) -> Table:
        """All the rows, with the columns that this search knows."""
        return replace(self.table, data=self.data.select(self.views[search].columns))

    def limits(self, search: int, settings: Settings) -> Constraints:
        names = self.data.schema.select(self.views[search].columns).names
        features = Features.of(names, settings.feature_groups, self.table.roles.exclude)
        groups = settings.feature_groups.keys() & settings.include
        wanted = self.table.mask([name for name in settings.include if name not in groups])
        included = wanted[self.views[search].columns]
        included |= features.to_columns(np.array([name in groups for name in features.names]))
        return Constraints.checked(features, included, settings.min_features, settings.max_features)

    @contextmanager
    def scorers(self, plan: Plan, workers: Workers) -> Iterator[Callable[[int], Scorer]]:
        """Give a function from a search's number to its scorer, which runs here or on the Dask cluster."""
        metric = plan.scoring.metric_for(self.data)
        inputs = ScorerInputs(
            self.data, self.views, plan.evaluator, metric, plan.settings.seed, plan.search.guide == "auto"
        )
        if plan.settings.scheduler is None:
            yield lambda search: Scorer(*inputs.arguments(search), workers)
            return
        try:
            from fsframe.evaluation.parallel.dask_cluster import Cluster, RemoteScorer
        except ModuleNotFoundError as error:
            raise InputError(
                f"{flag('scheduler')} needs Dask. Install it with: pip install 'fsframe[dask]'"
            ) from error
        with Cluster.open(plan.settings.scheduler, inputs) as cluster:
            yield partial(RemoteScorer, cluster, inputs)


def folds_of(table: Table, cv: Any, seed: int) -> list[Fold]:
    """As `resolve_folds`, but an error tells of any groups that the user did not ask for."""
    try:
        return resolve_folds(table.data, cv, seed)
    except InputError as error:
        raise InputError(f"{error}{_grouping_hint(table)}") from None


def split_warnings(table: Table, folds: list[Fold]) -> list[str]:
    """A warning if the user's own folds put a group, or copies of a row, on both sides."""
    if not splits_groups(table.data, folds):
        return []
    unit = "copies of a row" if table.data.groups is None else f'rows of one "{table.grouped_by or "group"}"'
    return [f"cv puts {unit} on both sides of a fold, which raises the scores. Give cv as a number."]


def _grouping_hint(table: Table) -> str:
    hint = f' The rows are grouped by "{table.grouped_by}", unless you give {flag("groups")} none.'
    return hint if table.grouped_by else ""


def _suits_holdout(data: Dataset) -> bool:
    if data.order is not None:
        return True  # Nested folds would begin with too little past to search on.
    units = Targets.of(data, np.arange(data.n_rows)).units_by_class
    minority_units = units[np.argsort(data.class_counts)[-2:]].min() if data.classes else units[0] / 2
    enough_units = HOLDOUT_CLASS_ROWS if data.groups is None else HOLDOUT_CLASS_GROUPS
    return bool(
        data.n_rows >= HOLDOUT_ROWS * HOLDOUT_PARTS
        and data.minority_rows >= HOLDOUT_CLASS_ROWS * HOLDOUT_PARTS
        and minority_units >= enough_units * HOLDOUT_PARTS
    )
