"""Say which plugin went wrong, and where."""

import traceback
from types import TracebackType

from fsframe.errors import InputError

CALLERS = ("fsframe", "importlib", "dataclasses")  # What stands between a command and a plugin's code.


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
