"""Worker processes, for evaluators that hold the GIL and so gain nothing from threads."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import lru_cache
from typing import Any
from uuid import uuid4

import cloudpickle
from joblib.externals.loky import ProcessPoolExecutor  # A second copy of loky would upset joblib's.
from threadpoolctl import threadpool_limits

from fsframe.arrays import Array
from fsframe.errors import Blame
from fsframe.evaluation.checked_evaluator import Predictor
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.protocol import Prediction, Score

PATIENCE_SECONDS = 0.5  # Starting processes takes longer than a short job does.
IDLE_SECONDS = 60

Prepare = Callable[[Workers], Predictor]

_prepared: dict[str, Predictor] = {}  # In a worker: what it last worked for.


class ProcessPredictor:
    """Predicts in worker processes, and in this one until they are ready. The answers are the same.

    An evaluator that cannot be sent to another process goes on working here.
    """

    def __init__(self, name: str, prepare: Prepare, workers: Workers) -> None:
        self._name, self._prepare, self._workers = name, prepare, workers
        self.local, self._lock = prepare(Workers(1)), threading.Lock()
        self._start_at = time.monotonic() + (0 if _pool_of.cache_info().currsize else PATIENCE_SECONDS)
        self._token, self._warm_up = uuid4().hex, list[Future[Any]]()

    def predict(self, columns: Array, folds: Sequence[int]) -> list[Prediction | Score]:
        with self._lock:
            if time.monotonic() >= self._start_at:
                self._start_at = float("inf")
                with suppress(Exception):
                    self._start()
            if not any(each.done() and not each.exception() for each in self._warm_up):
                return self.local.predict(columns, folds)
        with Blame(self._name, "in a worker process"):
            # A worker that does not know the job says so, and only then is the data sent.
            answers = self._pool.submit(_predict, self._token, None, columns, folds).result()
            return answers or self._pool.submit(_predict, self._token, self._pickled, columns, folds).result()

    def _start(self) -> None:
        self._pickled = cloudpickle.dumps(self._prepare)
        self._pool = _pool_of(self._workers.count)
        self._workers.on_abort(self._abort)
        self._warm_up = [
            self._pool.submit(_load, self._token, self._pickled) for _ in range(self._workers.count)
        ]

    def _abort(self) -> None:
        _pool_of.cache_clear()
        self._pool.shutdown(wait=False, kill_workers=True)


@lru_cache(maxsize=1)
def _pool_of(count: int) -> Any:
    return ProcessPoolExecutor(count, timeout=IDLE_SECONDS, initializer=_init_worker)


def _init_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process to handle.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a model prints must not spoil the JSON.
    threading.Thread(target=_die_with, args=(os.getppid(),), daemon=True).start()


def _die_with(parent: int) -> None:
    """Exit once the parent has, since a parent that is killed cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _load(token: str, pickled: bytes) -> None:
    if token not in _prepared:
        prepare = cloudpickle.loads(pickled)
        threadpool_limits(1)  # Only now are the model's libraries loaded.
        _prepared.clear()
        _prepared[token] = prepare(Workers(1))


def _predict(
    token: str, pickled: bytes | None, columns: Array, folds: Sequence[int]
) -> list[Prediction | Score]:
    if pickled is not None:
        _load(token, pickled)
    return _prepared[token].predict(columns, folds) if token in _prepared else []
