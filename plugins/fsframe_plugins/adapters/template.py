"""Another library's object with the user's parameters, from which fresh copies are made and run quietly."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

import numpy as np

from fsframe import Array, Dataset, InputError, flag, quietly

WORDS = {"true": True, "false": False, "none": None}


class Template:
    def __init__(self, thing: Any, values: Mapping[str, object], method: str, kind: str) -> None:
        from sklearn import clone, get_config

        self.name = getattr(thing, "__name__", type(thing).__name__)
        if not hasattr(thing, "get_params") or not hasattr(thing, method):
            raise InputError(
                f"{self.name} is no {kind}: it needs the methods get_params and {method}. "
                f"To use a plugin of your own, load it with {flag('plugin')} and give its registered name."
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
        self.object.set_params(**{key: 1 for key in params if _takes_all_cores(key, params, thing)})
        self.object.set_params(**{key: "ovr" for key in params if _is(key, "decision_function_shape")})
        self.config = get_config()  # Each thread and process has its own.
        self._names_classes = any(
            isinstance(value, Mapping) and _is(key, "class_weight", "sampling_strategy")
            for key, value in params.items()
        )

    def copy(self, seed: int) -> Any:
        fresh = self._clone(self.object)
        return fresh.set_params(**dict.fromkeys(self._seeded, seed % 2**31)) if self._seeded else fresh

    def labels_by_name(self, data: Dataset) -> dict[Any, int]:
        """Map the estimator's class names to labels. They count from 0, unless a parameter names them."""
        labels = np.flatnonzero(data.class_counts).tolist()
        names = data.class_values[labels].tolist() if self._names_classes else range(len(labels))
        return dict(zip(names, labels, strict=True))

    def targets(self, data: Dataset) -> Array:
        if not data.classes:
            return data.labels
        return np.array(list(self.labels_by_name(data)))[(np.cumsum(data.class_counts > 0) - 1)[data.labels]]

    def _require_known(self, thing: Any, values: Mapping[str, object]) -> None:
        kinds = {each.kind for each in inspect.signature(type(thing)).parameters.values()}
        known = list(thing.get_params())
        for key in sorted(values.keys() - set(known)):
            if inspect.Parameter.VAR_KEYWORD in kinds and not get_close_matches(key, known, cutoff=0.9):
                continue  # It takes more than it declares, and this is no slip of the keys.
            close = get_close_matches(key, known, 1) or [each for each in known if _is(each, key)]
            hint = f'Did you mean "{close[0]}"?' if close else f"It has {', '.join(known) or 'none'}."
            raise InputError(f'{self.name} has no parameter "{key}". {hint}')


@contextmanager
def running(config: Mapping[str, object]) -> Iterator[None]:
    from sklearn import config_context

    with quietly(), config_context(**config):
        yield


def _takes_all_cores(key: str, params: Mapping[str, Any], thing: object) -> bool:
    """Whether this parameter is an `n_jobs` for all cores, as None often is outside scikit-learn."""
    if not _is(key, "n_jobs"):
        return False
    maker = type(params.get(key.rpartition("__")[0], thing)).__init__.__module__
    return params[key] == -1 or (params[key] is None and not maker.startswith("sklearn."))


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
