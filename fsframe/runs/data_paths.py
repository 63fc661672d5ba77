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

SOURCES = ("data", "test", "labels")


def places(stored: str, run: Path) -> Iterator[Path]:
    """Where a file may be: its stored path, then each ending of that path under the run's parent folders."""
    path = Path(stored)
    yield path
    for first in range(1, len(path.parts)) if path.is_absolute() else ():
        yield from (folder.joinpath(*path.parts[first:]) for folder in run.resolve().parents)


def located(stored: Any, run: Path) -> Any:
    """Where a stored path, or each of a list, now lies. Unchanged if the file is not found."""
    if isinstance(stored, list):
        return [located(each, run) for each in stored]
    return next((str(path) for path in places(stored, run) if _exists(path)), stored)


def merge_with_config(path: Path | None, given: Options) -> Options:
    """The given options, filled in from the config file. Paths in a run's own file move with the run."""
    if path is None:
        return given
    path, options = Path(path), read_config(Path(path))
    if path.with_name(SETTINGS_FILE).exists():
        for name in options.keys() & SOURCES:
            options[name] = _moved_along(options[name], path.parent)
    return with_code_named_again(options, given, path)


def _moved_along(stored: Any, run: Path) -> Any:
    """As `located`, but only in the same place beside the run, since no fingerprint will check it."""
    if isinstance(stored, list):
        return [_moved_along(each, run) for each in stored]
    if not Path(stored).is_absolute() or _exists(stored):
        return stored
    if (old := read_sealed(run / SETTINGS_FILE, "run").get("folder")) is None:
        return stored
    moved = Path(os.path.normpath(run.resolve() / os.path.relpath(stored, old)))
    return moved if _exists(moved) else stored


def source_places(options: Mapping[str, Any], run: Path) -> list[Path]:
    """Wherever the run's data or test file may lie."""
    sources = []
    for name in SOURCES:
        stored = options.get(name, [])
        sources += stored if isinstance(stored, list) else [stored]
    return [path for source in sources for path in places(source, run) if _exists(path)]


def _exists(path: Path) -> bool:
    try:
        return split_sheet(path)[0].exists()
    except OSError:  # A folder on the way may not be ours to read.
        return False
