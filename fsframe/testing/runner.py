"""What the two suites share: finding the plugin, small data, and running every check before reporting."""

import ctypes
import pickle
import random
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from fsframe.data.dataset import Dataset
from fsframe.data.schema import Schema
from fsframe.params import configure
from fsframe.registry.hooks import Plugin
from fsframe.registry.registry import Registry

Maker = Callable[[], Plugin]  # Gives a new instance each time.


def run_checks(
    kind: str,
    plugin: type | str,
    params: Mapping[str, object] | None,
    checks: Sequence[Callable[[Maker], None]],
    seconds: float,
) -> None:
    require(isinstance(plugin, type | str), "give the class itself or an installed name, not an instance.")
    name = plugin if isinstance(plugin, str) else plugin.__name__
    thing = Registry().find(kind, name).thing if isinstance(plugin, str) else plugin
    start = partial(configure, thing, name, params or {})
    failures: dict[str, Exception] = {}
    for check in checks:
        try:
            with _within(seconds), _global_generators_untouched():
                check(lambda: Plugin(name, start()))
        except Exception as error:
            failures[check.__name__] = error
    if failures:
        lines = "".join(f"\n  {check}: {error}" for check, error in failures.items())
        summary = f"{name} fails {len(failures)} of {len(checks)} checks:{lines}"
        raise AssertionError(summary) from next(iter(failures.values()))


def require(condition: Any, otherwise: str) -> None:
    """Like `assert`, but it still checks under `python -O`."""
    if not condition:
        raise AssertionError(otherwise)


def planted(n_rows: int, n_columns: int, n_classes: int = 2) -> Dataset:
    """Data in which the first class is the commonest, and only the first two columns tell classes apart."""
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.arange(n_rows) % (n_classes + 1) % n_classes)
    values = np.asfortranarray(rng.random((n_rows, n_columns)))
    values[:, :2] += labels[:, np.newaxis] * [0.7, -0.7][:n_columns] + 0.7 * n_classes
    schema = Schema(tuple(f"x{column}" for column in range(n_columns)), {})
    return Dataset(values, schema, labels, tuple(map(str, range(n_classes))))


class TimeLimitReached(Exception):
    def __str__(self) -> str:
        return "still running at the time limit, so it may never end"


@contextmanager
def _within(seconds: float) -> Iterator[None]:
    """Turns an endless loop into a failure. Unlike a signal, this works on any system and in any thread."""
    target = ctypes.c_ulong(threading.get_ident()), ctypes.py_object(TimeLimitReached)
    timer = threading.Timer(seconds, ctypes.pythonapi.PyThreadState_SetAsyncExc, target)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def _global_generators_untouched() -> Iterator[None]:
    def state() -> bytes:
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    before = state()
    yield
    require(state() == before, "it uses a global random generator. Draw from search.rng, or from the seed.")
