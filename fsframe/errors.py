"""Errors that the user can mend, errors that name a faulty plugin, and the wording they share."""

import traceback
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from types import TracebackType

MOST_LISTED = 12
PYTHON_PARAMETERS = {"set": "params", "range": "ranges"}

# The options that scikit-learn has other names for, in a constructor and in `fit`.
CONSTRUCTOR_NAMES = {
    "folds": "cv",
    "metric": "scoring",
    "jobs": "n_jobs",
    "seed": "random_state",
    "plugin": "plugins",
}
ESTIMATOR_NAMES = CONSTRUCTOR_NAMES | {
    "weights": "sample_weight",
    "order_by": "order",
    "target": "y",
    "data": "X",
}
_renamed: ContextVar[Mapping[str, str] | None] = ContextVar("renamed", default=None)
CALLERS = ("fsframe", "importlib", "dataclasses")  # What stands between a command and a plugin's code.


class InputError(ValueError):
    """Bad data or settings. The message names the thing, the cause and the way out."""


class DataWarning(UserWarning):
    """Something in the data casts doubt on a score or on predictions."""


def flag(option: str) -> str:
    """An option as the caller would write it: `--max-features` in a shell, and `max_features` in Python."""
    if (renamed := _renamed.get()) is None:
        return f"--{option.replace('_', '-')}"
    return f"`{renamed.get(option, option)}`"


@contextmanager
def python_names(**renamed: str) -> Iterator[None]:
    """In this block, `flag` names Python's parameters. `renamed` has those that differ from the option."""
    token = _renamed.set(PYTHON_PARAMETERS | renamed)
    try:
        yield
    finally:
        _renamed.reset(token)


def warn_of(doubts: Iterable[str], depth: int = 1) -> None:
    """Issue DataWarnings that point at the user's code, which lies `depth` frames above the caller."""
    for doubt in doubts:
        warnings.warn(doubt, DataWarning, stacklevel=2 + depth)


def suggestion(name: str, valid: Iterable[str]) -> str:
    """The sentence that follows an unknown name: the nearest valid one, or else the choices."""
    choices = {choice.casefold(): choice for choice in valid}
    containing = [choice for choice in choices if len(name) > 2 and name.casefold() in choice]
    nearest = get_close_matches(name.casefold(), choices, n=1) or containing
    if nearest:
        return f'Did you mean "{choices[nearest[0]]}"?'
    return f"Choose from {listing(choices.values())}." if choices else "There are none."


def require_columns(wanted: Iterable[str], present: Iterable[str], source: str) -> None:
    known = dict.fromkeys(present)
    for name in wanted:
        if name not in known:
            raise InputError(f'column "{name}" is not in {source}. {suggestion(name, known)}')


def listing(names: Iterable[str], most: int = MOST_LISTED) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class PluginError(InputError):
    """A plugin broke its contract. The message names the plugin and the hook."""


class BadAnswer(Exception):
    """A plugin returned the wrong thing. The message goes on from "it returned"."""


class Blame:
    """In a `with` block, turns a fault into a PluginError and keeps it as the cause."""

    def __init__(self, plugin: str, action: object, noun: str = "plugin") -> None:
        self._plugin, self._action, self._noun = plugin, action, noun

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, trace: TracebackType | None) -> None:
        is_fault = isinstance(error, Exception) or type(error) is SystemExit
        if error is not None and is_fault and not isinstance(error, InputError | MemoryError):
            cause = f"it returned {error}" if isinstance(error, BadAnswer) else _located(error, trace)
            raise PluginError(f'the {self._noun} "{self._plugin}" failed {self._action}: {cause}.') from error


def describe(answer: object) -> str:
    shape = getattr(answer, "shape", None)
    if answer is None or shape is not None:
        return "nothing" if answer is None else f"an array of shape {shape}"
    return f"an object of type {type(answer).__name__}"


def _located(error: BaseException, trace: TracebackType | None) -> str:
    """The error, with the last line of the plugin's own file that led to it."""
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(trace)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in CALLERS
    ]
    own = [f" ({file}, line {line})" for file, line in places if file == places[0][0]]
    return f"{type(error).__name__}: {str(error).rstrip('.')}{own[-1] if own else ''}"
