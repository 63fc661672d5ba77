"""Score subsets on a dask.distributed cluster. The answers are those of a local run."""

import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib.metadata import version
from itertools import pairwise
from typing import Any
from uuid import uuid4

import cloudpickle
import numpy as np
from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from distributed.client import FutureCancelledError

from fsframe.arrays import Masks
from fsframe.errors import InputError
from fsframe.evaluation.protocol import Prediction, Score
from fsframe.evaluation.scorer import Scorer, Task
from fsframe.evaluation.setups import Setup
from fsframe.evaluation.workers import Workers
from fsframe.faults import Blame

CONNECT_SECONDS = 10
DESERTED_SECONDS = 120  # So long a cluster may be without any worker.
TASK_SECONDS = 0.25  # Shorter tasks would mostly wait for the scheduler.


class Parcel(WorkerPlugin):  # type: ignore[misc]
    """The scheduler sends it to each worker once, and to any that joins later."""

    def __init__(self, setup: Setup) -> None:
        self._pickled, self._version = cloudpickle.dumps(setup), version("fsframe")

    def setup(self, worker: object) -> None:
        self._turn, self._latest = threading.Lock(), dict[int, Scorer]()

    def scorer(self, search: int) -> Scorer:
        with self._turn:
            if search not in self._latest:
                if (own := version("fsframe")) != self._version:
                    raise InputError(f"a worker has fsframe {own}. Install {self._version} there too.")
                self._latest = {search: Scorer(*self._setup.arguments(search), Workers(1))}
                self._latest[search].prepare()
            return self._latest[search]

    @cached_property
    def _setup(self) -> Setup:
        with Blame("dask", "to load the job, whose libraries it needs too", noun="worker"):
            return cloudpickle.loads(self._pickled)


def _work(parcel: str, search: int, method: str, *items: Any) -> Any:
    with Workers(1):
        answer = getattr(get_worker().plugins[parcel].scorer(search), method)(*items)
        return list(answer) if items else answer


class Cluster:
    def __init__(self, client: Any, setup: Setup, workers: Workers) -> None:
        self._client, self._setup, self._workers, self._name = (
            client,
            setup,
            workers,
            f"fsframe-{uuid4().hex}",
        )
        self._n_threads, self._counted = 1, -np.inf

    @classmethod
    @contextmanager
    def open(cls, scheduler: Any, setup: Setup, workers: Workers) -> Iterator["Cluster"]:
        """From an address, or a client, which is left open."""
        is_own = isinstance(scheduler, str)
        try:
            client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False) if is_own else scheduler
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {scheduler}. Check --scheduler.") from error
        cluster = cls(client, setup, workers)

        def leave() -> None:
            with suppress(Exception):  # The scheduler may be gone.
                if client.status == "running":
                    client.unregister_worker_plugin(cluster._name)
            if is_own:
                client.close()

        workers.on_abort(leave)
        try:
            with Blame("dask", "to take the job", noun="cluster"):
                client.register_plugin(Parcel(setup), name=cluster._name)
            yield cluster
        finally:
            leave()

    def scorer(self, search: int) -> Scorer:
        return RemoteScorer(self, search, *self._setup.arguments(search), self._workers)

    def call(self, search: int, method: str, *items: Any) -> Any:
        return self._client.submit(_work, self._name, search, method, *items, pure=False)

    def result(self, future: Any) -> Any:
        last_seen = time.monotonic()
        try:
            while time.monotonic() - last_seen < DESERTED_SECONDS:
                with suppress(TimeoutError):
                    return future.result(timeout=1)
                last_seen = time.monotonic() if self._client.nthreads() else last_seen
        except KilledWorker as error:
            raise InputError(
                "an evaluation killed one Dask worker after another. Check their memory."
            ) from error
        except (OSError, FutureCancelledError) as error:
            raise InputError(f"the Dask scheduler was lost: {str(error).splitlines()[0]}") from error
        raise InputError(f"the Dask cluster has had no worker for {DESERTED_SECONDS} seconds. Start one.")

    @property
    def n_threads(self) -> int:
        if time.monotonic() - self._counted > 2:
            with Blame("dask", "to count its workers", noun="cluster"):
                self._n_threads, self._counted = (
                    max(1, sum(self._client.nthreads().values())),
                    time.monotonic(),
                )
        return self._n_threads


class RemoteScorer(Scorer):
    def __init__(self, cluster: Cluster, search: int, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._cluster, self._search = cluster, search
        self._seconds_each = dict[str, float]()

    def scores(self, masks: Masks) -> Generator[float, None, None]:
        if len(masks) < self._cluster.n_threads:  # Then the folds are worth spreading too.
            return super().scores(masks)
        return self._spread("scores", masks)

    def answers(self, tasks: Sequence[Task]) -> Generator[list[Prediction | Score], None, None]:
        return self._spread("answers", tasks)

    def shares_work(self) -> bool:
        return self._shares_work

    @cached_property
    def _shares_work(self) -> bool:
        return self._cluster.result(self._cluster.call(self._search, "shares_work"))

    def _spread(self, method: str, items: Any) -> Generator[Any, None, None]:
        if not len(items):
            return
        cluster, n_threads, started = self._cluster, self._cluster.n_threads, time.monotonic()
        turns = 1 + int(self._seconds_each.get(method, TASK_SECONDS) * len(items) / n_threads / TASK_SECONDS)
        bounds = np.linspace(0, len(items), min(len(items), turns * n_threads) + 1).round().astype(int)
        futures = [cluster.call(self._search, method, items[start:end]) for start, end in pairwise(bounds)]
        try:
            for number, future in enumerate(futures, start=1):
                answers = cluster.result(future)
                if number == len(futures):
                    self._seconds_each[method] = (time.monotonic() - started) * n_threads / len(items)
                yield from answers
        finally:
            for future in futures:
                future.release()
