"""Apply a finished run to a file: its model, or its choice of columns."""

import gzip
import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from fsframe.arrays import Array, Matrix
from fsframe.data.io.compression import name_of
from fsframe.data.io.csv_writer import csv_pieces
from fsframe.data.io.new_rows import read_for_model, read_new_rows
from fsframe.data.model_inputs import digest_of
from fsframe.data.schema import Schema
from fsframe.data.sparse import as_dense
from fsframe.data.text.documents import PREFIX
from fsframe.errors import InputError, flag
from fsframe.model.decisions import as_spamicity
from fsframe.model.final import FinalModel
from fsframe.reports.predictions import describe_predictions
from fsframe.reports.results import Result
from fsframe.runs.data_paths import source_places
from fsframe.runs.files import SETTINGS_FILE, damaged, replacing
from fsframe.runs.folder import FILES, RESULT_FILE, read_record, read_result
from fsframe.runs.model_files import DESCRIPTION_FILE, read_model, stored_schema

GZIP_LEVEL = 6  # As the gzip command has it. Python's 9 takes several times as long.
OTHER_FORMATS = (".xls", ".xlsx", ".parquet", ".json", ".libsvm", ".svm", ".arff", ".zip")


class OutputRows(NamedTuple):
    """The rows that `predict` or `transform` writes, and their summary."""

    frame: pd.DataFrame
    result: Result
    has_decimal_commas: bool = False


def predict_rows(
    run: Path,
    data: Path,
    threshold: float | None,
    keep: Sequence[str],
    encoding: str | None,
    plugins: Iterable[object],
    trust: Collection[str],
    jobs: int | None,
) -> OutputRows:
    if not (run / DESCRIPTION_FILE).exists():
        raise InputError(f"{run} holds no stored model: {_finished(run)['evaluator']} gave none to store.")
    model = read_model(run, plugins, trust)
    threshold = model.checked_threshold(threshold)
    rows, values = read_for_model(data, encoding, model.inputs, keep, model.target)
    scores = model.scores(values, jobs)
    decisions = model.decide(scores, threshold)
    frame = _as_table(model, scores, decisions)
    if clashing := [name for name in keep if name in frame]:
        raise InputError(
            f'{flag("keep")} names "{clashing[0]}", which the output has too. Rename that column.'
        )
    if len(rows.verbatim.columns):
        frame = pd.concat([rows.verbatim, frame], axis=1)
    is_training = model.target in rows.frame and digest_of(values) == model.inputs.digest
    result = describe_predictions(
        model, rows, values, name_of(data), scores, decisions, threshold, is_training
    )
    return OutputRows(frame, result)


def transform_rows(run: Path, data: Path, keep: Sequence[str], encoding: str | None) -> OutputRows:
    found, widths = _finished(run), read_record(run)["file_widths"]
    if is_text := bool(found.get("text")):
        schema = stored_schema(run)
        schema = schema.select(np.flatnonzero(schema.mask(found["selected"], DESCRIPTION_FILE)))
        plain = [*schema.names[: schema.n_plain], *keep]
        rows = read_new_rows(data, encoding, schema, plain, found["target"], widths)
        frame = _with_terms(rows.verbatim, schema, schema.encode(rows.frame, name_of(data), rows.decimal))
    else:
        columns = list(dict.fromkeys([*found["selected"], *keep]))
        rows = read_new_rows(data, encoding, Schema((), {}), columns, found["target"], widths)
        frame = rows.verbatim
    result = {"data": name_of(data), "n_rows": len(frame), "columns": list(frame.columns)}
    return OutputRows(frame, result, rows.decimal == "," and not is_text)


def _with_terms(copied: pd.DataFrame, schema: Schema, values: Matrix) -> pd.DataFrame:
    names = [PREFIX + name if name in copied else name for name in schema.names[schema.n_plain :]]
    terms = pd.DataFrame(as_dense(values[:, schema.n_plain :], "a table of rows"), columns=names)
    is_weighted = schema.vocabulary and schema.vocabulary.idf
    return pd.concat([copied, terms if is_weighted else terms.astype(int)], axis=1)


def require_safe_output(out: Path | None, run: Path, data: Path) -> None:
    """Refuse an output file that is not CSV, or that would overwrite the data or a run's files."""
    if out is None:
        return
    if out.suffix.lower() in OTHER_FORMATS:
        raise InputError(
            f"{flag('out')} is written as CSV, so it cannot end in {out.suffix}. Use .csv or .tsv."
        )
    sources = read_record(run)["options"] if (run / SETTINGS_FILE).exists() else {}
    runs = [run, out.parent] if (out.parent / SETTINGS_FILE).exists() else [run]
    kept = source_places(sources, run)
    for file in (data, *kept, *(folder / name for folder in runs for name in FILES)):
        if file.resolve() == out.resolve() or (out.exists() and file.exists() and out.samefile(file)):
            raise InputError(f"{flag('out')} would overwrite {file}. Give another.")


def write_table(output: OutputRows, out: Path | None) -> None:
    """Write the rows as CSV to `out`, or to standard output if that is None."""
    name = "" if out is None else out.name.lower()
    separator = ";" if output.has_decimal_commas else ","
    if name.removesuffix(".gz").endswith(".tsv"):
        separator = "\t"
    if out is None:
        _write_utf8(csv_pieces(output.frame, separator))
        return
    opened = out.open("wb") if out.exists() and not out.is_file() and not out.is_dir() else replacing(out)
    with (
        opened as file,
        gzip.open(file, "wb", GZIP_LEVEL) if name.endswith(".gz") else nullcontext(file) as sink,
    ):
        sink.writelines(map(str.encode, csv_pieces(output.frame, separator)))


def _write_utf8(pieces: Iterable[str]) -> None:
    """Write UTF-8 to standard output, whatever its code page."""
    sys.stdout.flush()
    sys.stdout.buffer.writelines(map(str.encode, pieces))
    sys.stdout.buffer.flush()


def _finished(run: Path) -> Result:
    found = read_result(run)
    if found.get("command") in ("compare", "tune"):
        raise InputError(
            f"{run} is from `fsframe {found['command']}`, which chooses no subset. Name a search's run."
        )
    selected = found.get("selected")
    names = [*selected, found.get("target"), found.get("evaluator")] if isinstance(selected, list) else []
    if not selected or not names or not all(isinstance(name, str) for name in names):
        raise damaged(run / RESULT_FILE, "it lists no columns")
    return found


def _as_table(model: FinalModel, scores: Array, decisions: Array) -> pd.DataFrame:
    if model.rule is None:
        return pd.DataFrame({"prediction": decisions})
    columns: dict[str, object] = {"prediction": pd.Categorical.from_codes(decisions, pd.Index(model.classes))}
    probabilities = model.rule.calibration(scores)
    if len(model.classes) > 2:
        for name, each in zip(model.classes, probabilities.T, strict=True):
            columns[f"probability_{name}"] = each
    else:
        if model.rule.by_votes:
            columns["spamicity"] = as_spamicity(scores)
        columns["probability"] = np.ascontiguousarray(probabilities[:, 1])
    return pd.DataFrame(columns)
