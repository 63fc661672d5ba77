"""A pool of threads whose results come back in order."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import islice
from typing import Any, Self, TypeVar

from threadpoolctl import ThreadpoolController

from fsframe.errors import InputError, flag

Item = TypeVar("Item")
Result = TypeVar("Result")

QUEUED_PER_THREAD = 8


def count_threads(jobs: int | None) -> int:
    """The number of threads for `n_jobs`. As in scikit-learn, -1 is all cores and None is one."""
    if jobs == 0:
        raise InputError(f"{flag('jobs')} cannot be 0. Give a number of threads, or -1 for all cores.")
    if jobs is None or jobs > 0:
        return jobs or 1
    from joblib import cpu_count  # It honours a container's quota. Slow to import.

    return max(1, cpu_count() + 1 + jobs)


class _BlasLimit:
    """Holds BLAS to one thread while any pool is open, or each of ours would start a full set."""

    def __init__(self) -> None:
        self._lock, self._holders = threading.Lock(), 0
        self._libraries: Any = None
        self._n_modules = 0

    def hold(self) -> None:
        with self._lock:
            if not self._holders:
                if len(sys.modules) != self._n_modules:  # Looking for libraries takes milliseconds.
                    self._libraries, self._n_modules = ThreadpoolController(), len(sys.modules)
                self._limits = self._libraries.limit(limits=1)
            self._holders += 1

    def limit_this_thread(self) -> None:
        """Limit OpenMP too, which keeps a limit for each thread."""
        if self._holders:
            self._libraries.select(user_api="openmp").limit(limits=1)

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limits.restore_original_limits()


_one_blas_thread = _BlasLimit()


class Workers:
    """A pool of threads, to be used in a `with` block."""

    def __init__(self, jobs: int | None) -> None:
        self.count = count_threads(jobs)
        self._thread = threading.local()
        self._pool = ThreadPoolExecutor(self.count, initializer=self._init_thread)
        self._on_abort: list[Callable[[], None]] = []
        self._is_aborted = False

    def __enter__(self) -> Self:
        _one_blas_thread.hold()
        return self

    def __exit__(self, error: type[BaseException] | None = None, *_: object) -> None:
        if error:
            self.abort()
        self._pool.shutdown(wait=error is not KeyboardInterrupt)
        _one_blas_thread.release()

    def abort(self) -> None:
        """Drop the work that is waiting. Any later `map` fails, in whichever thread it is called."""
        self._is_aborted = True
        self._pool.shutdown(wait=False, cancel_futures=True)
        while self._on_abort:
            self._on_abort.pop()()

    def on_abort(self, stop: Callable[[], None]) -> None:
        """Have `stop` end work that the threads are waiting for, should the block end in an error."""
        self._on_abort.append(stop)

    def _init_thread(self) -> None:
        self._thread.ours = True
        _one_blas_thread.limit_this_thread()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
        """Like the built-in `map`, working a few items ahead of the reader. A task may itself call `map`."""
        if self._is_aborted:
            raise CancelledError
        items = list(items)
        if self.count == 1 or len(items) == 1:
            yield from map(function, items)
            return
        is_task = hasattr(self._thread, "ours")
        # The caller's context says how an error names options.
        submitted = ((item, self._pool.submit(copy_context().run, function, item)) for item in items)
        ahead = deque(islice(submitted, QUEUED_PER_THREAD * self.count))
        try:
            while ahead:
                ahead.extend(islice(submitted, 1))
                if is_task:
                    _help_out(function, ahead)
                yield ahead.popleft()[1].result()
        finally:
            for _, future in ahead:
                future.cancel()


def _help_out(function: Callable[[Item], Result], ahead: deque[tuple[Item, Future[Result]]]) -> None:
    """Run unclaimed items here until the first is done. A task that only waited could starve the pool."""
    for position, (item, future) in enumerate(list(ahead)):
        if ahead[0][1].done():
            return
        if future.cancel():
            done: Future[Result] = Future()
            done.set_result(function(item))
            ahead[position] = item, done
