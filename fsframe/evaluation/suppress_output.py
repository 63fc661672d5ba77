"""Suppress what another library prints, and its repeated warnings."""

import io
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

_lock = threading.RLock()  # Warning filters and standard output belong to the whole process.
_shown: set[object] = set()


class _OtherThreadsOnly(io.TextIOBase):
    def __init__(self) -> None:
        self._silenced, self._stream = threading.get_ident(), sys.stdout

    def write(self, text: str) -> int:
        return len(text) if threading.get_ident() == self._silenced else self._stream.write(text)


def reserve_stdout() -> None:
    """For the rest of the process, only `sys.stdout` reaches standard output. What C code prints is lost."""
    stream = sys.stdout
    stream.flush()
    sys.stdout = os.fdopen(os.dup(stream.fileno()), "w", encoding=stream.encoding, errors=stream.errors)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def quietly() -> Iterator[None]:
    """Drop what the block prints, and pass each warning on once. One thread at a time may be inside."""
    with _lock:
        with redirect_stdout(_OtherThreadsOnly()), warnings.catch_warnings(record=True) as caught:
            yield
        for warning in caught:
            if (place := (warning.category, warning.filename, warning.lineno)) not in _shown:
                _shown.add(place)
                warnings.showwarning(warning.message, *place)
