"""The cache of evaluations, which a search asks before it computes anything.

A search is deterministic, so a resumed one replays its stored evaluations and then goes on.
"""

import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.evaluation.racing import Entrant
from fsframe.evaluation.scorer import Evaluation, Scorer
from fsframe.search.archive import key

ABANDONED = "abandoned"


class Entry(NamedTuple):
    score: float
    arrays: Mapping[str, Array]
    seconds: float = 0.0  # The time that it took to compute.


class EvaluationCache:
    """A cache that stores nothing. Subclasses override `find`, `add` and `flush`."""

    seconds = 0.0  # Seconds that the search had used before it was resumed.
    cut: int | None = None  # The evaluations after which the time limit ended the search.
    is_replaying = False
    saved = 0.0  # Seconds that the entries found so far once took to compute.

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
        def work_out(rows: list[int]) -> Generator[tuple[str, float], None, None]:
            with closing(scorer.scores(masks[rows])) as scores:
                yield from (("subset", score) for score in scores)

        return self._settle(masks, [("subset",)] * len(masks), work_out)

    def race(self, masks: Masks, entrants: Sequence[Entrant], scorer: Scorer) -> Generator[float, None, None]:
        """Race the subsets, with NaN for an abandoned one. An entry holds only for the same thresholds."""
        kinds = [
            tuple(f"{kind} {each.start} {each.thresholds}" for kind in ("raced", ABANDONED))
            for each in entrants
        ]

        def work_out(rows: list[int]) -> Generator[tuple[str, float], None, None]:
            with closing(scorer.race([entrants[row] for row in rows])) as finishes:
                for row, finish in zip(rows, finishes, strict=True):
                    raced, abandoned = kinds[row]
                    yield abandoned if finish.is_partial else raced, finish.score

        return self._settle(masks, kinds, work_out)

    def _settle(
        self,
        masks: Masks,
        kinds: Sequence[Sequence[str]],
        work_out: Callable[[list[int]], Generator[tuple[str, float], None, None]],
    ) -> Generator[float, None, None]:
        """Each subset's score: from an entry of any of its kinds, or else worked out and added."""
        known = {
            row: (kind, entry)
            for row, mask in enumerate(masks)
            for kind in kinds[row]
            if (entry := self.find(kind, mask))
        }
        with closing(work_out([row for row in range(len(masks)) if row not in known])) as fresh:
            try:
                for row, mask in enumerate(masks):
                    self.is_replaying = row in known
                    if row in known:
                        kind, entry = known[row]
                        self.saved += entry.seconds
                    else:
                        started = time.perf_counter()
                        kind, score = next(fresh)
                        entry = Entry(score, {}, time.perf_counter() - started)
                        self.add(kind, mask, entry)
                    yield np.nan if kind.startswith(ABANDONED) else entry.score
            finally:
                self.flush()

    def details(
        self, kind: str, masks: Masks, scorer: Scorer, resamples: bool, reuses: bool = False
    ) -> list[Evaluation]:
        """`Scorer.details`, through the cache."""
        entries = {row: entry for row, each in enumerate(masks) if (entry := self.find(kind, each))}
        unknown = [row for row in range(len(masks)) if row not in entries]
        self.is_replaying = not unknown
        self.saved += sum(entry.seconds for entry in entries.values())
        started = time.perf_counter()
        fresh = scorer.details(masks[unknown], resamples, reuses) if unknown else []
        seconds = time.perf_counter() - started
        for row, detail in zip(unknown, fresh, strict=True):
            by_fold = {str(fold): each for fold, each in enumerate(detail.importances) if each is not None}
            arrays = by_fold | {"resampled": detail.resampled}
            entries[row] = Entry(detail.score, arrays, seconds / len(fresh))
            self.add(kind, masks[row], entries[row])
        self.flush()
        return [
            Evaluation(score, [arrays.get(str(fold)) for fold in range(masks.shape[1])], arrays["resampled"])
            for score, arrays, _ in map(entries.__getitem__, range(len(masks)))
        ]

    def outputs(self, kind: str, masks: Masks, predict: Callable[[], Array]) -> Array:
        """What a model of these subsets predicts for some rows, which `kind` must tell apart."""
        if (entry := self.find(kind, masks)) is None:
            started = time.perf_counter()
            outputs = predict()
            entry = Entry(np.nan, {"outputs": outputs}, time.perf_counter() - started)
            self.add(kind, masks, entry)
            self.flush()
        else:
            self.saved += entry.seconds
        return entry.arrays["outputs"]


class SharedCache(EvaluationCache):
    """A cache in memory that searches on the same rows and folds share, in front of a stored one."""

    def __init__(self, stored: EvaluationCache) -> None:
        self._stored, self._known = stored, dict[tuple[str, bytes], Entry]()

    def find(self, kind: str, masks: Masks) -> Entry | None:
        return self._known.get((kind, key(masks))) or self._stored.find(kind, masks)

    def add(self, kind: str, masks: Masks, entry: Entry) -> None:
        self._known[kind, key(masks)] = entry
        self._stored.add(kind, masks, entry)

    def flush(self) -> None:
        self._stored.flush()
