"""Score subsets on a dask.distributed cluster. The answers are those of a local run.

Each worker holds an actor. A batch takes about as long as Dask's scheduler needs to place a task and
report it, while a call to an actor takes a millisecond.
"""

import logging
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, partial
from importlib.metadata import version
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from distributed import Actor, Client, KilledWorker

from fsframe.arrays import Masks
from fsframe.errors import Blame, InputError, flag
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.protocol import Prediction, Score
from fsframe.evaluation.racing import Entrant, RaceResult
from fsframe.evaluation.scorer import Scorer, ScorerInputs, Task

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 120  # How long to wait while the cluster has no worker.
POLL_SECONDS = 2
WAVE_SECONDS = 1  # A slow batch comes back in parts, so that each can be stored and the clock read.
MOST_LOSSES = 3  # Workers lost in a row on the same work, before giving up.
WHOLE_SUBSETS = 16  # For each thread. With fewer, the folds are dealt out, which is more even.
LOST = (OSError, TimeoutError, CancelledError, KilledWorker)


class DaskActor:
    """Runs on a Dask worker, where it holds the data and scores what it is sent."""

    def load(self, pickled: bytes, wanted_version: str, n_threads: int) -> None:
        if (own := version("fsframe")) != wanted_version:
            raise InputError(f"a Dask worker has fsframe {own}. Install {wanted_version} there too.")
        with Blame("dask", "to load the job, whose libraries it needs too", noun="worker"):
            self._inputs: ScorerInputs = cloudpickle.loads(pickled)
        self._workers, self._latest = Workers(n_threads), dict[int, Scorer]()

    def work(self, search: int, method: str, pickled: bytes) -> bytes:
        """Call a Scorer's method. Dask's own serialisers would take longer than a small task does."""
        with Workers(1):  # For its limit on other libraries' threads.
            if search not in self._latest:
                self._latest = {search: Scorer(*self._inputs.arguments(search), self._workers)}
            items: list[Any] = cloudpickle.loads(pickled)
            answer = getattr(self._latest[search], method)(*items)
            return cloudpickle.dumps(list(answer) if items else answer)


class Member(NamedTuple):
    actor: Any
    n_threads: int


class Cluster:
    def __init__(self, client: Any, inputs: ScorerInputs) -> None:
        with Blame(inputs.evaluator.name, "to be pickled for the cluster"):
            self._client, self._pickled = client, cloudpickle.dumps(inputs)
        self._members: dict[str, Member] = {}
        self._futures: list[Any] = []
        self._polled = -np.inf

    @classmethod
    @contextmanager
    def open(cls, scheduler: Any, inputs: ScorerInputs) -> Iterator["Cluster"]:
        """Connect to a scheduler's address, or use a client, which is then left open."""
        is_own = isinstance(scheduler, str)
        if is_own:  # It would log a traceback for what is reported here in a line.
            logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False) if is_own else scheduler
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {scheduler}. Check {flag('scheduler')}."
            ) from error
        with client if is_own else nullcontext():
            cluster = cls(client, inputs)
            try:
                yield cluster
            finally:
                with suppress(Exception):  # The scheduler may be gone.
                    client.cancel(cluster._futures)  # Which frees the workers' memory.

    @property
    def n_threads(self) -> int:
        return sum(member.n_threads for member in self._current_members().values())

    def ask_all(self, search: int, method: str) -> Any:
        """Call a Scorer's method on every worker, and return the answer, which is the same from all."""
        for _ in range(MOST_LOSSES):
            calls = {address: self._call(address, search, method) for address in self._current_members()}
            answers = [self._answer(address, call) for address, call in calls.items()]
            for answer in answers:
                if answer is not None:
                    return answer
        raise _repeated_losses()

    def deal(self, search: int, method: str, items: Any, losses: int = 0) -> list[Any]:
        """Share the items between the workers' threads. Those of a lost worker are shared out again."""
        if losses == MOST_LOSSES:
            raise _repeated_losses()
        slots = sorted(
            (slot, address)
            for address, each in self._current_members().items()
            for slot in range(each.n_threads)
        )
        shares: dict[str, list[int]] = {}
        for number in range(len(items)):
            shares.setdefault(slots[number % len(slots)][1], []).append(number)
        calls = {
            address: self._call(address, search, method, _picked(items, share))
            for address, share in shares.items()
        }
        answers: dict[int, Any] = {}
        for address, call in calls.items():
            answers |= zip(shares[address], self._answer(address, call) or (), strict=False)
        if lost := [number for number in range(len(items)) if number not in answers]:
            answers |= zip(lost, self.deal(search, method, _picked(items, lost), losses + 1), strict=True)
        return [answers[number] for number in range(len(items))]

    def _call(self, address: str, search: int, method: str, *items: Any) -> Any:
        with suppress(*LOST, RuntimeError, ValueError):  # What Dask raises for an actor known to be gone.
            return self._members[address].actor.work(search, method, cloudpickle.dumps(items))
        return None

    def _answer(self, address: str, call: Any) -> Any:
        """Wait for a call's result. None if the worker is lost."""
        while call is not None:
            try:
                answer = call.result(timeout=POLL_SECONDS)
                return answer and cloudpickle.loads(answer)
            except TimeoutError:
                call = call if address in self._live_workers() else None
            except (*LOST, KeyError):
                break
        del self._members[address]
        return None

    def _live_workers(self) -> dict[str, int]:
        try:
            return self._client.nthreads()
        except Exception as error:
            raise InputError("the connection to the Dask scheduler was lost.") from error

    def _current_members(self) -> dict[str, Member]:
        started, has_waited = time.monotonic(), False
        while not self._members or time.monotonic() - self._polled > POLL_SECONDS:
            self._admit(
                {address: n for address, n in self._live_workers().items() if address not in self._members}
            )
            self._polled = time.monotonic()
            if not self._members and self._polled - started > NO_WORKER_SECONDS:
                raise InputError(
                    f"the Dask cluster has had no worker for {NO_WORKER_SECONDS} seconds. Start one."
                )
            if not self._members:
                if not has_waited:
                    logging.getLogger("fsframe").warning("Waiting for a Dask worker to join the cluster.")
                has_waited = True
                time.sleep(0.2)
        return self._members

    def _admit(self, newcomers: dict[str, int]) -> None:
        """Start an actor on each new worker, and send it the data."""
        futures = {
            address: self._client.submit(DaskActor, actor=True, workers=[address]) for address in newcomers
        }
        self._futures += futures.values()
        loading = {}
        with Blame("dask", "to start fsframe, which it needs too", noun="worker"), self._client.as_current():
            for address, future in futures.items():
                while not future.done() and address in self._live_workers():
                    time.sleep(0.01)
                if future.status == "error" and not isinstance(future.exception(), LOST):
                    future.result()
                if future.status == "finished":
                    actor = Actor(DaskActor, address, future.key)
                    self._members[address] = Member(actor, newcomers[address])
                    loading[address] = actor.load(self._pickled, version("fsframe"), newcomers[address])
        for address, call in loading.items():
            self._answer(address, call)


class RemoteScorer(Scorer):
    def __init__(self, cluster: Cluster, inputs: ScorerInputs, search: int) -> None:
        super().__init__(*inputs.arguments(search), Workers(1))
        self._cluster, self._search = cluster, search
        self._pace = dict[str, float]()  # Items in a second, for each thread.
        self._ask = cache(partial(cluster.ask_all, search))

    def scores(self, masks: Masks) -> Generator[float, None, None]:
        if not len(masks) or len(masks) < WHOLE_SUBSETS * self._cluster.n_threads:
            return super().scores(masks)
        return self._in_waves("scores", masks)

    def race(self, entrants: Sequence[Entrant]) -> Generator[RaceResult, None, None]:
        return self._in_waves("race", entrants)

    def answers(self, tasks: Sequence[Task]) -> Generator[list[Prediction | Score], None, None]:
        return self._in_waves("answers", tasks)

    def shares_work(self) -> bool:
        return self._ask("shares_work")

    def can_stop(self) -> bool:
        return self._ask("can_stop")

    def _in_waves(self, method: str, items: Any) -> Generator[Any, None, None]:
        while len(items):
            n_threads, started = self._cluster.n_threads, time.perf_counter()
            size = n_threads * max(1, int(self._pace.get(method, 0) * WAVE_SECONDS))
            answers, items = self._cluster.deal(self._search, method, items[:size]), items[size:]
            self._pace[method] = np.ceil(len(answers) / n_threads) / (time.perf_counter() - started)
            yield from answers


def _picked(items: Any, numbers: list[int]) -> Any:
    return items[numbers] if isinstance(items, np.ndarray) else [items[number] for number in numbers]


def _repeated_losses() -> InputError:
    return InputError(
        "the same work killed one Dask worker after another. Check their memory and their logs."
    )
