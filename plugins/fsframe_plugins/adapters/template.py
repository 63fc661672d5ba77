"""Another library's object with the user's parameters, from which fresh copies are made and run quietly."""

import ast
import inspect
import io
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from difflib import get_close_matches
from typing import Any

import numpy as np

from fsframe import Array, Dataset, InputError

WORDS = {"true": True, "false": False, "none": None}

_turn = threading.RLock()  # Warning filters and standard output belong to the whole process.
_shown: set[object] = set()


class Template:
    def __init__(self, thing: Any, values: Mapping[str, object], method: str, kind: str) -> None:
        from sklearn import clone

        self.name = (thing if inspect.isclass(thing) else type(thing)).__name__
        if not hasattr(thing, "get_params") or not hasattr(thing, method):
            raise InputError(
                f"{self.name} is no {kind}: it needs the methods get_params and {method}. "
                "To use a plugin of your own, load it with --plugin and give its registered name."
            )
        parsed = {key: _parsed(value) for key, value in values.items()}
        if inspect.isclass(thing):
            own = {key: parsed.pop(key) for key in inspect.signature(thing).parameters if key in parsed}
            thing = thing(**own)
        self._require_known(thing, parsed)
        self.object, self._clone = clone(thing).set_params(**parsed), clone
        params = self.object.get_params()
        self.parts = [self.object, *(each for each in params.values() if hasattr(each, "get_params"))]
        self._seeded = [key for key, value in params.items() if _is(key, "random_state") and value is None]
        # The search keeps every core busy. Outside scikit-learn, None often means all of them.
        busy = [key for key in params if _is(key, "n_jobs") and params[key] == -1]
        busy += [
            key
            for key in params
            if _is(key, "n_jobs") and params[key] is None
            if not type(params.get(key.rpartition("__")[0], thing)).__module__.startswith("sklearn.")
        ]
        self.object.set_params(**dict.fromkeys(busy, 1))
        self._names_classes = any(
            isinstance(value, Mapping) and _is(key, "class_weight", "sampling_strategy")
            for key, value in params.items()
        )

    def copy(self, seed: int) -> Any:
        fresh = self._clone(self.object)
        return fresh.set_params(**dict.fromkeys(self._seeded, seed % 2**31)) if self._seeded else fresh

    def class_names(self, data: Dataset) -> Array:
        """Of the classes that occur: the user's own if a parameter names them, or else 0, 1 and so on."""
        is_present = data.class_counts > 0
        return data.class_values[is_present] if self._names_classes else np.arange(is_present.sum())

    def targets(self, data: Dataset) -> Array:
        if not data.classes:
            return data.labels
        return self.class_names(data)[(np.cumsum(data.class_counts > 0) - 1)[data.labels]]

    def labels_of(self, targets: Array, data: Dataset) -> Array:
        """The reverse of `targets`."""
        names = self.class_names(data)
        order = np.argsort(names)
        return np.flatnonzero(data.class_counts)[order[np.searchsorted(names[order], targets)]]

    def _require_known(self, thing: Any, values: Mapping[str, object]) -> None:
        kinds = {each.kind for each in inspect.signature(type(thing)).parameters.values()}
        known = list(thing.get_params())
        for key in values.keys() - set(known) if inspect.Parameter.VAR_KEYWORD not in kinds else ():
            close = get_close_matches(key, known, 1) or [each for each in known if _is(each, key)]
            hint = f'Did you mean "{close[0]}"?' if close else f"It has {', '.join(known) or 'none'}."
            raise InputError(f'{self.name} has no parameter "{key}". {hint}')


@contextmanager
def quietly() -> Iterator[None]:
    """Thousands of fits would each print and warn. A warning is passed on once, and the rest is dropped."""
    with _turn:
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(record=True) as caught:
            yield
        for warning in caught:
            if (place := (warning.category, warning.filename, warning.lineno)) not in _shown:
                _shown.add(place)
                warnings.showwarning(warning.message, *place)


def _is(key: str, *names: str) -> bool:
    return key.rpartition("__")[2] in names


def _parsed(value: object) -> object:
    """Text from the command line as the number, word, list or dict that it spells."""
    if not isinstance(value, str):
        return value
    try:
        return WORDS[value] if value in WORDS else ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value
