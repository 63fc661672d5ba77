"""Store the final model as plain arrays and JSON, so that opening one executes nothing."""

import os
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from fsframe.arrays import Array
from fsframe.config.plan import FitSettings, Plan
from fsframe.data.labels import Labels
from fsframe.data.model_inputs import Inputs
from fsframe.data.schema import Schema
from fsframe.data.target import RegressionTarget
from fsframe.data.text.vocabulary import Vocabulary
from fsframe.errors import InputError
from fsframe.evaluation.checked_evaluator import CheckedEvaluator, takes_sparse
from fsframe.evaluation.metrics import METRICS
from fsframe.model.calibration import Calibration
from fsframe.model.decisions import DecisionRule
from fsframe.model.ensemble import Ensemble
from fsframe.model.final import FinalModel
from fsframe.params import configure
from fsframe.registry.registry import Registry
from fsframe.runs.files import damaged, file_checksum, read_sealed, replacing, write_sealed
from fsframe.runs.migration import migrated_model

MODEL_FILES = DESCRIPTION_FILE, ARRAYS_FILE = "model.json", "model.npz"
# What reading a damaged file can raise.
DAMAGE = (OSError, EOFError, BadZipFile, zlib.error, ValueError, LookupError, TypeError, AttributeError)


def model_arrays(model: FinalModel) -> dict[str, Array]:
    return {
        f"{number}.{name}": array
        for number, member in enumerate(model.ensemble.models)
        for name, array in member.to_arrays().items()
    }


def save_model(folder: Path, model: FinalModel, arrays: dict[str, Array], plan: Plan) -> None:
    with replacing(folder / ARRAYS_FILE) as file:
        np.savez(file, allow_pickle=False, **arrays)
        file.flush()
        os.fsync(file.fileno())  # First, so that the two files are replaced within an instant.
        description = _description(model, plan) | {"arrays": file_checksum(Path(file.name))}
        write_sealed(folder / DESCRIPTION_FILE, description)


def _description(model: FinalModel, plan: Plan) -> dict[str, object]:
    name, inputs, rule, fitting = plan.evaluator.name, model.inputs, model.rule, model.fitting
    calibration = rule and rule.calibration
    is_foreign = plan.scoring.choices.evaluator.adapter is not None
    refit = None
    if fitting and fitting.metric.name in METRICS and not is_foreign and not plan.scoring.choices.sampler:
        refit = {"metric": fitting.metric.name, "seed": int(fitting.seed), "by_votes": fitting.by_votes}
    return {
        "evaluator": name,
        "params": None if is_foreign else plan.params[name],
        "takes_sparse": takes_sparse(plan.evaluator.plugin),
        "target": model.target,
        "classes": model.classes,
        "labels": {
            key: value for key, value in vars(model.labels).items() if key not in ("classes", "notes")
        },
        "columns": inputs.schema.names,
        "categories": inputs.schema.categories,
        "dtypes": inputs.schema.dtypes,
        "dates": inputs.schema.dates,
        "placeholders": inputs.schema.placeholders,
        "vocabulary": inputs.schema.vocabulary and inputs.schema.vocabulary.to_plain(),
        "inputs": {key: value for key, value in vars(inputs).items() if key != "schema"},
        "subsets": [inputs.schema.select(np.flatnonzero(mask)).names for mask in model.ensemble.masks],
        "calibration": calibration and {"slope": calibration.slope, "biases": calibration.biases.tolist()},
        "threshold": model.threshold,
        "by_votes": bool(rule and rule.by_votes),
        "sorts_classes": model.sorts_classes,
        "recipe": refit,
    }


def read_model(folder: Path, plugins: Iterable[object] = (), trust: Collection[str] = ()) -> FinalModel:
    description = _read_description(folder)
    try:
        if file_checksum(folder / ARRAYS_FILE) != description["arrays"]:
            raise ValueError(f"it is not the one that {DESCRIPTION_FILE} describes")
        return _load(folder, description, _evaluator(description, Registry(plugins), trust))
    except InputError:
        raise
    except DAMAGE as error:
        raise damaged(folder / ARRAYS_FILE, getattr(error, "strerror", None) or error) from error


def is_model_whole(folder: Path) -> bool:
    try:
        return bool(file_checksum(folder / ARRAYS_FILE) == _read_description(folder)["arrays"])
    except (InputError, OSError):
        return False


def _read_description(folder: Path) -> dict[str, Any]:
    return migrated_model(read_sealed(folder / DESCRIPTION_FILE, "stored model"))


def _evaluator(description: dict[str, Any], registry: Registry, trust: Collection[str]) -> CheckedEvaluator:
    name = description["evaluator"]
    if description["params"] is None:
        adapter = registry.find("adapter", "evaluator").thing
        return CheckedEvaluator(name, adapter.restorer(trust, description["takes_sparse"]))
    # Only by an installed name: a "module:Class" here would let the file choose what code runs.
    plugin = registry.find("evaluator", name).thing
    return CheckedEvaluator(name, configure(plugin, name, description["params"]))


def stored_schema(run: Path) -> Schema:
    return _schema(_read_description(run))


def _schema(description: dict[str, Any]) -> Schema:
    categories = {column: tuple(levels) for column, levels in description["categories"].items()}
    vocabulary = description["vocabulary"] and Vocabulary.from_plain(description["vocabulary"])
    kinds = {key: description[key] for key in ("dtypes", "dates", "placeholders")}
    return Schema(tuple(description["columns"]), categories, vocabulary=vocabulary, **kinds)


def _load(folder: Path, description: dict[str, Any], evaluator: CheckedEvaluator) -> FinalModel:
    schema, classes = _schema(description), tuple(description["classes"])
    masks = np.array([schema.mask(subset, DESCRIPTION_FILE) for subset in description["subsets"]])
    members: list[dict[str, Array]] = [{} for _ in masks]
    with (folder / ARRAYS_FILE).open("rb") as file, np.load(file, allow_pickle=False) as stored:
        for key, array in stored.items():
            member, _, part = key.partition(".")
            members[int(member)][part] = array
    sizes, fitting = masks.sum(axis=1).tolist(), description["recipe"]
    models = [evaluator.restore(each, size, len(classes)) for each, size in zip(members, sizes, strict=True)]
    return FinalModel(
        Inputs(schema, **description["inputs"]),
        description["target"],
        Labels(classes, **description["labels"]) if classes else RegressionTarget(),
        Ensemble(masks, models),
        _rule(description) if classes else None,
        fitting and FitSettings(evaluator, METRICS[fitting["metric"]], fitting["seed"], fitting["by_votes"]),
        description["sorts_classes"],
    )


def _rule(description: dict[str, Any]) -> DecisionRule:
    stored, n_classes = description["calibration"], len(description["classes"])
    calibration = Calibration(float(stored["slope"]), np.reshape(stored["biases"], n_classes))
    return DecisionRule(calibration, description["threshold"], description["by_votes"])
