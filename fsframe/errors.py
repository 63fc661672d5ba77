"""Errors that the user can mend, and the wording they share."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

MOST_LISTED = 12
PYTHON_PARAMETERS = {"set": "params", "range": "ranges"}

_renamed: ContextVar[Mapping[str, str] | None] = ContextVar("renamed", default=None)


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
    """Each warning points at the user's code, which lies `depth` frames above the caller."""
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
