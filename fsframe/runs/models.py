"""Store the final model as plain arrays and JSON, so that opening one executes nothing."""

import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.schema import Schema
from fsframe.errors import InputError
from fsframe.evaluation.checked import CheckedEvaluator
from fsframe.evaluation.workers import Workers
from fsframe.params import configure
from fsframe.registry.catalogue import Catalogue
from fsframe.studies.committee import Committee
from fsframe.studies.study import Study

FORMAT = 1
MODEL_FILES = DESCRIPTION_FILE, ARRAYS_FILE = "model.json", "model.npz"


@dataclass(frozen=True, eq=False)
class StoredModel:
    schema: Schema  # Only the columns that the model reads.
    classes: tuple[str, ...]  # Empty for a quantity.
    committee: Committee

    def predict(self, frame: pd.DataFrame, n_jobs: int | None = -1) -> Array:
        """Each row's likeliest class, or its quantity. Columns are matched by name."""
        outputs = self._outputs(frame, n_jobs)
        return np.array(self.classes)[outputs.argmax(axis=1)] if self.classes else outputs[:, 0]

    def predict_proba(self, frame: pd.DataFrame, n_jobs: int | None = -1) -> Array:
        """Probabilities by row, in the order of `classes`."""
        if not self.classes:
            raise InputError("this model predicts a quantity, which has no probabilities. Use predict.")
        return self._outputs(frame, n_jobs)

    def _outputs(self, frame: pd.DataFrame, n_jobs: int | None) -> Array:
        with Workers(n_jobs) as workers:
            return self.committee.predict(
                self.schema.encode(pd.DataFrame(frame).rename(columns=str)), workers
            )


def save_model(folder: Path, study: Study) -> None:
    data, committee, evaluator = study.table.data, study.model, study.plan.evaluator.name
    if committee is None or not study.plan.evaluator.stores_model:
        return
    used = data.schema.select(np.flatnonzero(committee.masks.any(axis=0)))
    description = {
        "format": FORMAT,
        "evaluator": evaluator,
        "params": study.plan.params[evaluator],
        "classes": data.classes,
        "columns": used.names,
        "categories": used.categories,
        "subsets": [data.schema.select(np.flatnonzero(mask)).names for mask in committee.masks],
    }
    (folder / DESCRIPTION_FILE).write_text(json.dumps(description, indent=2))
    arrays = {
        f"{member}.{name}": array
        for member, model in enumerate(committee.models)
        for name, array in model.to_arrays().items()
    }
    np.savez(folder / ARRAYS_FILE, allow_pickle=False, **arrays)


def load_model(run: str | PathLike[str], plugins: Iterable[object] = ()) -> StoredModel:
    """The final model of the run in that folder. An evaluator's file must be named again, in `plugins`."""
    try:
        return _load(Path(run), Catalogue(plugins))
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"{run} holds no stored model: {error.filename} is missing.") from error
    except (OSError, EOFError, BadZipFile, zlib.error, ValueError, LookupError, TypeError) as error:
        raise InputError(f"the model in {run} is damaged: {error}.") from error


def _load(folder: Path, catalogue: Catalogue) -> StoredModel:
    description = json.loads((folder / DESCRIPTION_FILE).read_bytes())
    if description["format"] > FORMAT:
        raise InputError(f"{folder} was written by a newer fsframe. Upgrade to open it.")
    name = description["evaluator"]
    # Only by an installed name: a "module:Class" here would let the file choose what code runs.
    plugin = configure(catalogue.find("evaluator", name).thing, name, description["params"])
    evaluator = CheckedEvaluator(name, plugin)
    categories = {column: tuple(levels) for column, levels in description["categories"].items()}
    schema = Schema(tuple(description["columns"]), categories)
    masks = np.array([schema.mask(subset, DESCRIPTION_FILE) for subset in description["subsets"]])
    members: list[dict[str, Array]] = [{} for _ in masks]
    with (folder / ARRAYS_FILE).open("rb") as file, np.load(file, allow_pickle=False) as stored:
        for key, array in stored.items():
            member, _, part = key.partition(".")
            members[int(member)][part] = array
    classes, sizes = tuple(description["classes"]), masks.sum(axis=1).tolist()
    models = [evaluator.restore(each, size, len(classes)) for each, size in zip(members, sizes, strict=True)]
    return StoredModel(schema, classes, Committee(masks, models))
