"""A search asks its ledger before it works anything out.

A search is deterministic, so with an earlier attempt's answers it replays that attempt, and then goes on.
"""

import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.evaluation.scorer import Detail, Scorer
from fsframe.search.archive import key


class Entry(NamedTuple):
    score: float
    arrays: Mapping[str, Array]
    seconds: float = 0.0  # That it took to work out.


class Ledger:
    """This one remembers nothing. A run's ledger overrides the first three methods."""

    seconds = 0.0  # That earlier attempts spent.
    cut: int | None = None  # The evaluations after which the time limit ended the search.
    is_replaying = False
    saved = 0.0  # The seconds that its answers once took.

    def find(self, kind: str, masks: Masks) -> Entry | None:
        return None

    def add(self, kind: str, masks: Masks, entry: Entry) -> None:
        pass

    def flush(self) -> None:
        pass

    def mark_cut(self, evaluations: int) -> None:
        self.cut = evaluations
        self.flush()

    def scores(self, masks: Masks, scorer: Scorer) -> Generator[float, None, None]:
        entries = [self.find("subset", mask) for mask in masks]
        with closing(
            scorer.scores(masks[[row for row, entry in enumerate(entries) if entry is None]])
        ) as fresh:
            try:
                for mask, entry in zip(masks, entries, strict=True):
                    self.is_replaying = entry is not None
                    if entry is None:
                        started, score = time.perf_counter(), next(fresh)
                        self.add("subset", mask, entry := Entry(score, {}, time.perf_counter() - started))
                    else:
                        self.saved += entry.seconds
                    yield entry.score
            finally:
                self.flush()

    def details(self, kind: str, masks: Masks, scorer: Scorer, resamples: bool) -> list[Detail]:
        """As `Scorer.details`."""
        entries = {row: entry for row, each in enumerate(masks) if (entry := self.find(kind, each))}
        unknown = [row for row in range(len(masks)) if row not in entries]
        self.is_replaying = not unknown
        self.saved += sum(entry.seconds for entry in entries.values())
        started, fresh = time.perf_counter(), scorer.details(masks[unknown], resamples) if unknown else []
        seconds = time.perf_counter() - started
        for row, detail in zip(unknown, fresh, strict=True):
            by_fold = {str(fold): each for fold, each in enumerate(detail.importances) if each is not None}
            entries[row] = Entry(
                detail.score, by_fold | {"resampled": detail.resampled}, seconds / len(fresh)
            )
            self.add(kind, masks[row], entries[row])
        self.flush()
        return [
            Detail(score, [arrays.get(str(fold)) for fold in range(masks.shape[1])], arrays["resampled"])
            for score, arrays, _ in map(entries.__getitem__, range(len(masks)))
        ]

    def outputs(self, kind: str, masks: Masks, predict: Callable[[], Array]) -> Array:
        """What a model of these subsets predicts for some rows, which `kind` must tell apart."""
        if (entry := self.find(kind, masks)) is None:
            self.add(kind, masks, entry := Entry(np.nan, {"outputs": predict()}))
            self.flush()
        return entry.arrays["outputs"]


class SharedLedger(Ledger):
    """For several searches on the same rows and folds. What one has worked out, the next looks up."""

    def __init__(self, stored: Ledger) -> None:
        self._stored, self._known = stored, dict[tuple[str, bytes], Entry]()

    def find(self, kind: str, masks: Masks) -> Entry | None:
        return self._known.get((kind, key(masks))) or self._stored.find(kind, masks)

    def add(self, kind: str, masks: Masks, entry: Entry) -> None:
        self._known[kind, key(masks)] = entry
        self._stored.add(kind, masks, entry)

    def flush(self) -> None:
        self._stored.flush()
