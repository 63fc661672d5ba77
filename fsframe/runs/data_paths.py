"""Find a run's data after the project that holds both has been moved or copied."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from fsframe.config.options import Options
from fsframe.config.request import with_code_named_again
from fsframe.config.toml import read_config
from fsframe.data.io.excel import split_sheet
from fsframe.runs.files import SETTINGS_FILE, read_sealed

SOURCES = ("data", "test")


def places(stored: str, run: Path) -> Iterator[Path]:
    """Where it was, and then each ending of that path under the run's folder or any above, longest first."""
    path = Path(stored)
    yield path
    for first in range(1, len(path.parts)) if path.is_absolute() else ():
        yield from (folder.joinpath(*path.parts[first:]) for folder in run.resolve().parents)


def located(stored: Any, run: Path) -> Any:
    """A path, or a list of them, where it now lies. Unchanged if that is nowhere."""
    if isinstance(stored, list):
        return [located(each, run) for each in stored]
    return next((str(path) for path in places(stored, run) if _exists(path)), stored)


def under_config(path: Path | None, given: Options) -> Options:
    """The given options, and the config file's wherever none is given. A run's own file moves with it."""
    if path is None:
        return given
    path, options = Path(path), read_config(Path(path))
    for name in options.keys() & SOURCES if path.with_name(SETTINGS_FILE).exists() else ():
        value = options[name]
        is_list = isinstance(value, list)
        options[name] = (
            [_moved_along(each, path.parent) for each in value]
            if is_list
            else _moved_along(value, path.parent)
        )
    return with_code_named_again(options, given, path)


def _moved_along(stored: Path, run: Path) -> Path:
    """As `located`, but only in the same place beside the run, since no fingerprint will check it."""
    if not Path(stored).is_absolute() or _exists(stored):
        return stored
    if (old := read_sealed(run / SETTINGS_FILE, "run").get("folder")) is None:
        return stored
    moved = Path(os.path.normpath(run.resolve() / os.path.relpath(stored, old)))
    return moved if _exists(moved) else stored


def source_places(options: Mapping[str, Any], run: Path) -> list[Path]:
    """Wherever the run's data or test file may lie."""
    listed = [
        options[name] if isinstance(options[name], list) else [options[name]]
        for name in SOURCES
        if name in options
    ]
    return [path for sources in listed for source in sources for path in places(source, run) if _exists(path)]


def _exists(path: Path) -> bool:
    try:
        return split_sheet(path)[0].exists()
    except OSError:  # A folder on the way may not be ours to read.
        return False
