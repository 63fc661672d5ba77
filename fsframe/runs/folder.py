"""The run folder: claimed before the work starts, held by one process, and never written over."""

import json
import re
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from itertools import count
from pathlib import Path
from random import SystemRandom
from typing import Any, Self

import pandas as pd

from fsframe.config.request import command_line
from fsframe.config.toml import as_config
from fsframe.data.io.csv_writer import csv_pieces
from fsframe.errors import InputError, flag
from fsframe.runs.files import (
    DRAFT_SUFFIX,
    FORMAT,
    SETTINGS_FILE,
    read_json,
    read_sealed,
    write_sealed,
    write_text,
)
from fsframe.runs.journal import InUse, Journal
from fsframe.runs.model_files import MODEL_FILES

DEFAULT_PARENT = Path("fsframe-runs")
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
EXPLANATION_FILE = "explanation.json"
EXPLANATION_JOURNAL_FILE = "explanation.sqlite"
COLUMNS_FILE = "columns.csv"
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
FIRST_FILES = (SETTINGS_FILE, CONFIG_FILE, STUDY_FILE, f"{STUDY_FILE}-journal")  # Before any evaluation.
LOCK_RETRIES = 3
LIBRARIES = ("fsframe", "numpy", "numba", "pandas", "scikit-learn")


class Run:
    """An open run folder, for a `with` block. A new one is removed if it fails before any evaluation."""

    def __init__(
        self, folder: Path, record: dict[str, Any], journal: Journal, made: list[Path] | None = None
    ) -> None:
        self.folder, self.record, self.journal, self._made = folder, record, journal, made

    @classmethod
    def create(cls, out: Path | None, name: str, record: Mapping[str, Any]) -> Self:
        folder, made = _make_folder(out, name)
        run = cls(folder, {"format": FORMAT, "versions": versions()}, _claim(folder), made)
        try:
            run.update(**record)
        except BaseException:
            run.journal.close()
            _remove_run(folder, made)
            raise
        return run

    @classmethod
    def open(cls, folder: Path) -> Self:
        record = read_record(folder)  # Nothing is touched in a folder that is no run, or a newer one.
        journal = Journal(folder / JOURNAL_FILE, is_new=False, superseded=record.get("superseded", 0))
        return cls(folder, read_record(folder), journal)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> None:
        self.journal.close()
        if isinstance(error, Exception) and self._made is not None and self.journal.is_empty:
            _remove_run(self.folder, self._made)
        elif isinstance(error, InputError) and self._made is not None:
            error.args = (f"{error} The work so far is kept, and `{self.resume_command}` goes on from it.",)

    @property
    def resume_command(self) -> str:
        return command_line(["resume", str(self.folder)], self.record["options"])

    def update(self, **changes: object) -> None:
        config = self.folder / CONFIG_FILE
        is_edited = config.is_file() and _is_edited(config, self.record)
        self.record |= changes | {"folder": str(self.folder.resolve())}
        write_sealed(self.folder / SETTINGS_FILE, self.record)
        if not is_edited:
            write_text(config, _config(self.record))

    def upgrade(self, keeps_scores: bool, note: str) -> None:
        """Go on with an earlier release's run. The files that this replaces are copied to a subfolder."""
        release = re.sub(r"[/\\]", "", self.record["versions"]["fsframe"])
        kept = self.folder / f"fsframe-{release}"
        try:
            kept.mkdir(exist_ok=True)
            for file in FILES:
                if (self.folder / file).is_file() and not file.startswith(JOURNAL_FILE):
                    shutil.copyfile(self.folder / file, kept / file)
            if not keeps_scores:
                (self.folder / STUDY_FILE).unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"{kept} cannot be written: {error.strerror}.") from error
        self.journal.upgrade(keeps_scores)
        self.record.pop("fingerprint", None)
        self.update(
            format=FORMAT,
            versions=versions(),
            superseded=self.record.get("superseded", 0) if keeps_scores else self.journal.n_stored,
            upgrade_note=f"{note} Its earlier files are in {kept.name}.",
        )

    def save_result(
        self, result: Mapping[str, object], details: object, tables: Mapping[str, pd.DataFrame]
    ) -> None:
        for name, table in tables.items():
            write_text(self.folder / name, "".join(csv_pieces(table)))
        write_text(self.folder / DETAILS_FILE, json.dumps(details))
        write_text(self.folder / RESULT_FILE, json.dumps(result, indent=2))


class ExplanationRun(Run):
    """The work of explaining a run. It has a journal of its own, so the search's stays as it was."""

    @classmethod
    def beside(cls, run: Run) -> Self:
        return cls(run.folder, run.record, Journal(run.folder / EXPLANATION_JOURNAL_FILE, is_new=True))

    @property
    def resume_command(self) -> str:
        return command_line(["explain", str(self.folder)], self.record["options"])


def read_result(folder: Path) -> dict[str, Any]:
    if not (folder / RESULT_FILE).exists():
        read_record(folder)
        raise InputError(f"{folder} has not finished. Finish it with: fsframe resume {folder}")
    return read_json(folder / RESULT_FILE, "result")


def read_record(folder: Path) -> dict[str, Any]:
    return read_sealed(folder / SETTINGS_FILE, "run")


def is_from_earlier_release(record: Mapping[str, Any]) -> bool:
    def numbers(release: str) -> list[int]:
        return list(map(int, re.findall(r"\d+", release)[:3]))

    return record["format"] < FORMAT or numbers(record["versions"]["fsframe"]) < numbers(version("fsframe"))


def versions() -> dict[str, str]:
    return {library: version(library) for library in LIBRARIES}


def _config(record: Mapping[str, Any]) -> str:
    return as_config(record["options"], record["params"], record["command"])


def _is_edited(config: Path, record: Mapping[str, Any]) -> bool:
    return config.read_bytes() != _config(record).encode(errors="backslashreplace")


def _make_folder(out: Path | None, name: str) -> tuple[Path, list[Path]]:
    """Make the run's folder. Returns it, and the folders that were created, innermost first."""
    try:
        made = [] if out is not None and out.exists() else [out or DEFAULT_PARENT]
        folder = _fresh_folder(name) if out is None else out
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise _taken(out or DEFAULT_PARENT) from None
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be written: {error.strerror}. Give another {flag('out')}."
        ) from error
    return folder, made if out else [folder, *made]


def _claim(folder: Path) -> Journal:
    """Take the folder, if it is empty or holds only a start that was killed before its first evaluation."""
    _leftovers(folder)
    journal = _lock(folder)
    try:
        if not journal.is_empty:
            raise _taken(folder)
        for file in _leftovers(folder):
            file.unlink()
    except BaseException:
        journal.close()
        raise
    return journal


def _lock(folder: Path) -> Journal:
    """Open and lock a new journal. Two runs that try at the same moment both fail, so it retries."""
    for _ in range(LOCK_RETRIES):
        with suppress(InUse):
            return Journal(folder / JOURNAL_FILE, is_new=True)
        time.sleep(SystemRandom().uniform(0, 0.05))
    return Journal(folder / JOURNAL_FILE, is_new=True)


def _leftovers(folder: Path) -> list[Path]:
    """What a killed start wrote beside its journal. Anything else in the folder is an error."""
    files = [file for file in folder.iterdir() if not file.name.startswith(JOURNAL_FILE)]
    drafts = tuple(f".{name}." for name in FIRST_FILES)
    is_started = (folder / JOURNAL_FILE).exists()
    for file in files:
        is_draft = file.name.startswith(drafts) and file.name.endswith(DRAFT_SUFFIX)
        if not is_started or not (is_draft or file.name in FIRST_FILES):
            raise _taken(folder)
    if (config := folder / CONFIG_FILE) in files and _is_edited(config, read_record(folder)):
        raise _taken(folder)
    return files


def _taken(folder: Path) -> InputError:
    resume = ", or resume that run" if (folder / SETTINGS_FILE).exists() else ""
    return InputError(
        f"{folder} already exists, and is never overwritten. Give another {flag('out')}{resume}."
    )


def _remove_run(folder: Path, made: list[Path]) -> None:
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
