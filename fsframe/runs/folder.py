"""The run folder: claimed before the work starts, held by one process, and never written over."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, Self

import pandas as pd

from fsframe.data.writing import csv_pieces
from fsframe.errors import InputError
from fsframe.runs.config import as_config
from fsframe.runs.files import read_json, read_sealed, write_sealed, write_text
from fsframe.runs.journal import Journal
from fsframe.runs.models import MODEL_FILES
from fsframe.runs.options import command_line

DEFAULT_PARENT = Path("fsframe-runs")
SETTINGS_FILE = "settings.json"
CONFIG_FILE = "config.toml"
JOURNAL_FILE = "evaluations.sqlite"
RESULT_FILE = "result.json"
HISTORY_FILE = "history.csv"
DETAILS_FILE = "details.json"
REPORT_FILE = "report.html"
SUMMARY_FILE = "summary.csv"
REPEATS_FILE = "repeats.csv"
TRIALS_FILE = "trials.csv"
STUDY_FILE = "optuna.sqlite"
BEST_FILE = "best.toml"
FILES = (
    SETTINGS_FILE,
    CONFIG_FILE,
    JOURNAL_FILE,
    f"{JOURNAL_FILE}-wal",
    RESULT_FILE,
    HISTORY_FILE,
    DETAILS_FILE,
    REPORT_FILE,
    SUMMARY_FILE,
    REPEATS_FILE,
    TRIALS_FILE,
    STUDY_FILE,
    BEST_FILE,
    *MODEL_FILES,
)
LIBRARIES = ("fsframe", "numpy", "numba", "pandas", "scikit-learn")


class Run:
    """Use it in a `with` block. A new run that fails before it has stored an evaluation is taken back."""

    def __init__(
        self, folder: Path, record: dict[str, Any], journal: Journal, made: list[Path] | None = None
    ) -> None:
        self.folder, self.record, self.journal, self._made = folder, record, journal, made

    @classmethod
    def create(cls, out: Path | None, name: str, record: Mapping[str, Any]) -> Self:
        folder, made = _claim(out, name)
        try:
            run = cls(folder, {"versions": versions()}, Journal(folder / JOURNAL_FILE, is_new=True), made)
            run.update(**record)
        except BaseException:
            _take_back(folder, made)
            raise
        return run

    @classmethod
    def open(cls, folder: Path) -> Self:
        read_record(folder)  # Nothing is touched in a folder that is no run, or a newer one.
        journal = Journal(folder / JOURNAL_FILE, is_new=False)
        return cls(folder, read_record(folder), journal)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> None:
        self.journal.close()
        if isinstance(error, Exception) and self._made is not None and self.journal.is_empty:
            _take_back(self.folder, self._made)
        elif isinstance(error, InputError) and self._made is not None:
            error.args = (f"{error} The work so far is kept, and `{self.resume_command}` goes on from it.",)

    @property
    def resume_command(self) -> str:
        return command_line(["resume", str(self.folder)], self.record["options"])

    def update(self, **changes: object) -> None:
        config = self.folder / CONFIG_FILE
        is_edited = config.is_file() and config.read_bytes() != self._config.encode(errors="backslashreplace")
        self.record |= changes
        write_sealed(self.folder / SETTINGS_FILE, self.record)
        if not is_edited:
            write_text(config, self._config)

    @property
    def _config(self) -> str:
        return as_config(self.record["options"], self.record["params"], self.record["command"])

    def save_result(
        self, result: Mapping[str, object], details: object, tables: Mapping[str, pd.DataFrame]
    ) -> None:
        for name, table in tables.items():
            write_text(self.folder / name, "".join(csv_pieces(table)))
        write_text(self.folder / DETAILS_FILE, json.dumps(details))
        write_text(self.folder / RESULT_FILE, json.dumps(result, indent=2))


def read_result(folder: Path) -> dict[str, Any]:
    if not (folder / RESULT_FILE).exists():
        read_record(folder)
        raise InputError(f"{folder} has not finished. Finish it with: fsframe resume {folder}")
    return read_json(folder / RESULT_FILE, "result")


def read_record(folder: Path) -> dict[str, Any]:
    return read_sealed(folder / SETTINGS_FILE, "run")


def versions() -> dict[str, str]:
    return {library: version(library) for library in LIBRARIES}


def _claim(out: Path | None, name: str) -> tuple[Path, list[Path]]:
    """The folder, and those that it took to make it, innermost first."""
    try:
        made = [] if out is not None and out.exists() else [out or DEFAULT_PARENT]
        folder = _fresh_folder(name) if out is None else out
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise FileExistsError
        (folder / JOURNAL_FILE).touch(exist_ok=False)  # Of two runs that got this far, one fails here.
    except FileExistsError:
        is_run = out is not None and (out / SETTINGS_FILE).exists()
        raise InputError(
            f"{out or DEFAULT_PARENT} already exists, and is never overwritten. Give another --out"
            f"{', or resume that run' * is_run}."
        ) from None
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be written: {error.strerror}. Give another --out."
        ) from error
    return folder, made if out else [folder, *made]


def _take_back(folder: Path, made: list[Path]) -> None:
    for file in FILES:
        (folder / file).unlink(missing_ok=True)
    with suppress(OSError):  # Something else is in there.
        for each in made:
            each.rmdir()


def _fresh_folder(name: str) -> Path:
    stem = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    DEFAULT_PARENT.resolve().mkdir(exist_ok=True)
    for attempt in count(1):
        folder = DEFAULT_PARENT / (stem if attempt == 1 else f"{stem}-{attempt}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder
