"""The cache of evaluations, which a search asks before it works anything out.

A search is deterministic, so with an earlier attempt's answers it replays that attempt, and then goes on.
"""

import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.evaluation.racing import Runner
from fsframe.evaluation.scorer import Evaluation, Scorer
from fsframe.search.archive import key

ABANDONED = "abandoned"


class Entry(NamedTuple):
    score: float
    arrays: Mapping[str, Array]
    seconds: float = 0.0  # That it took to work out.


class EvaluationCache:
    """This base class remembers nothing. A run's journal overrides the first three methods."""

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
        def work_out(rows: list[int]) -> Generator[tuple[str, float], None, None]:
            with closing(scorer.scores(masks[rows])) as scores:
                yield from (("subset", score) for score in scores)

        return self._settle(masks, [("subset",)] * len(masks), work_out)

    def race(self, masks: Masks, runners: Sequence[Runner], scorer: Scorer) -> Generator[float, None, None]:
        """NaN for an abandoned subset. An outcome holds for its thresholds alone, so its kind names them."""
        kinds = [
            tuple(f"{kind} {each.start} {each.thresholds}" for kind in ("raced", ABANDONED))
            for each in runners
        ]

        def work_out(rows: list[int]) -> Generator[tuple[str, float], None, None]:
            with closing(scorer.race([runners[row] for row in rows])) as finishes:
                yield from (
                    (kinds[row][each.is_partial], each.score)
                    for row, each in zip(rows, finishes, strict=True)
                )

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
                        started, (kind, score) = time.perf_counter(), next(fresh)
                        self.add(kind, mask, entry := Entry(score, {}, time.perf_counter() - started))
                    yield np.nan if kind.startswith(ABANDONED) else entry.score
            finally:
                self.flush()

    def details(self, kind: str, masks: Masks, scorer: Scorer, resamples: bool) -> list[Evaluation]:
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
            Evaluation(score, [arrays.get(str(fold)) for fold in range(masks.shape[1])], arrays["resampled"])
            for score, arrays, _ in map(entries.__getitem__, range(len(masks)))
        ]

    def outputs(self, kind: str, masks: Masks, predict: Callable[[], Array]) -> Array:
        """What a model of these subsets predicts for some rows, which `kind` must tell apart."""
        if (entry := self.find(kind, masks)) is None:
            started, outputs = time.perf_counter(), predict()
            self.add(kind, masks, entry := Entry(np.nan, {"outputs": outputs}, time.perf_counter() - started))
            self.flush()
        else:
            self.saved += entry.seconds
        return entry.arrays["outputs"]


class SharedCache(EvaluationCache):
    """For several searches on the same rows and folds. What one has worked out, the next looks up."""

    def __init__(self, stored: EvaluationCache) -> None:
        self._stored, self._known = stored, dict[tuple[str, bytes], Entry]()

    def find(self, kind: str, masks: Masks) -> Entry | None:
        return self._known.get((kind, key(masks))) or self._stored.find(kind, masks)

    def add(self, kind: str, masks: Masks, entry: Entry) -> None:
        self._known[kind, key(masks)] = entry
        self._stored.add(kind, masks, entry)

    def flush(self) -> None:
        self._stored.flush()
