"""A tuning run's study, in Optuna's own SQLite storage."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import optuna
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from fsframe.errors import InputError

STUDY = "fsframe"


@contextmanager
def open_study(path: Path) -> Iterator[optuna.Study]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="optuna|fsframe.studies.tune")
            url = URL.create("sqlite", database=str(path.resolve()))
            storage = optuna.storages.RDBStorage(url.render_as_string())
            try:
                yield optuna.create_study(
                    storage=storage, study_name=STUDY, direction="maximize", load_if_exists=True
                )
            finally:
                storage.remove_session()
                storage.engine.dispose()
    except (SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
        cause = getattr(error, "orig", None) or error
        raise InputError(
            f"{path} cannot be used: {str(cause).rstrip('.')}. Restore it, or check the disk."
        ) from error
    finally:
        optuna.logging.set_verbosity(verbosity)
