"""Another library's object with the user's parameters, from which fresh copies are made and run quietly."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from difflib import get_close_matches
from typing import Any

import numpy as np

from fsframe import Array, Dataset, InputError, flag, quietly
from fsframe_plugins.adapters.boosters import library_of
from fsframe_plugins.adapters.boosters.catboost import CatBoost, make_clonable
from fsframe_plugins.adapters.nesting import parts_of

WORDS = {"true": True, "false": False, "none": None}


class Template:
    def __init__(self, thing: Any, values: Mapping[str, object], method: str, kind: str) -> None:
        from sklearn import get_config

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
        thing = deepcopy(thing) if _catboost_models(parts_of(thing)) else thing
        self.object = _cloned(thing, parts_of(thing)).set_params(**parsed)
        self.parts = parts_of(self.object)
        for part in self.parts:
            if library := library_of(part):
                library.restrain(part)
            elif part.get_params(deep=False).get("verbose"):  # LIBSVM, for one, prints from C.
                part.set_params(verbose=False)
        params = self.object.get_params()
        self._seeded = [key for key, value in params.items() if _is(key, "random_state") and value is None]
        self.object.set_params(**{key: 1 for key in params if _takes_all_cores(key, params, thing)})
        self.object.set_params(**{key: "ovr" for key in params if _is(key, "decision_function_shape")})
        self.config = get_config()  # Each thread and process has its own.
        self._names_classes = any(
            isinstance(value, Mapping) and _is(key, "class_weight", "class_weights", "sampling_strategy")
            for key, value in params.items()
        )

    def copy(self, seed: int) -> Any:
        fresh = _cloned(self.object, self.parts)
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
        known = list(params := thing.get_params())
        for prefix, part in {"": thing, **{f"{key}__": value for key, value in params.items()}}.items():
            if isinstance(library_of(part), CatBoost):
                known += [prefix + key for key in inspect.signature(type(part)).parameters]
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


def _catboost_models(parts: list[Any]) -> list[Any]:
    return [part for part in parts if isinstance(library_of(part), CatBoost)]


def _cloned(thing: Any, parts: list[Any]) -> Any:
    from sklearn import clone

    for model in _catboost_models(parts):  # Each time, since pickling for another process undoes it.
        make_clonable(model)
    return clone(thing)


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
