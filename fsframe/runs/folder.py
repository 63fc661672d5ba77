"""The run folder: claimed before the work starts, and never written over."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import count
from pathlib import Path

import pandas as pd

from fsframe.errors import InputError
from fsframe.runs.models import MODEL_FILES, save_model
from fsframe.studies.study import Study

DEFAULT_PARENT = Path("fsframe-runs")
SETTINGS_FILE = "settings.json"
RESULT_FILE = "result.json"
HISTORY_FILE = "history.csv"
LIBRARIES = ("fsframe", "numpy", "numba", "pandas")


@contextmanager
def new_run_folder(out: Path | None, name: str) -> Iterator[Path]:
    """A folder that belongs to this run alone. If the run fails, the claim on it is taken back."""
    try:
        existed = out is not None and out.exists()
        folder = _fresh_folder(name) if out is None else out
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise FileExistsError
        (folder / SETTINGS_FILE).touch(exist_ok=False)  # Of two runs that got this far, one fails here.
    except FileExistsError:
        raise InputError(
            f"{out or DEFAULT_PARENT} already exists, and is never overwritten. Give another --out."
        ) from None
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be written: {error.strerror}. Give another --out."
        ) from error
    try:
        yield folder
    except BaseException:
        for file in (SETTINGS_FILE, RESULT_FILE, HISTORY_FILE, *MODEL_FILES):
            (folder / file).unlink(missing_ok=True)
        with suppress(OSError):  # Something else is in there.
            if not existed:
                folder.rmdir()
            if out is None:
                DEFAULT_PARENT.rmdir()
        raise


def save_run(folder: Path, study: Study, inputs: Mapping[str, object], result: Mapping[str, object]) -> None:
    settings = {
        "versions": {library: version(library) for library in LIBRARIES},
        **inputs,
        **vars(study.plan.settings),
        "params": study.plan.params,
    }
    try:
        (folder / SETTINGS_FILE).write_text(json.dumps(settings, indent=2, default=str))
        save_model(folder, study)
        pd.DataFrame(study.selection.history).to_csv(folder / HISTORY_FILE, index=False)
        (folder / RESULT_FILE).write_text(json.dumps(result, indent=2))
    except OSError as error:
        raise InputError(f"the run cannot be saved in {folder}: {error.strerror}.") from error


def _fresh_folder(name: str) -> Path:
    stem = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    DEFAULT_PARENT.resolve().mkdir(exist_ok=True)
    for attempt in count(1):
        folder = DEFAULT_PARENT / (stem if attempt == 1 else f"{stem}-{attempt}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder
