"""Read JSON Lines, or one JSON list of records."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from fsframe.data.io.compression import unreadable
from fsframe.data.io.table_file import MOST_PARSED_CELLS, TableFile, require_few
from fsframe.errors import InputError


def read_json(path: Path, codec: str) -> TableFile:
    try:
        text = path.read_text(codec).lstrip("\ufeff")
        records = json.loads(text) if text.lstrip().startswith("[") else _parse_lines(text, path.name)
        for number, record in enumerate(records, start=1):
            if not isinstance(record, dict):
                raise InputError(f'record {number} of {path.name} is no object, as {{"age": 30}} is.')
        records = list(map(_flattened, records))
    except InputError:
        raise
    except (OSError, ValueError, RecursionError) as error:
        raise unreadable(path, error) from error
    require_few(
        path.name, len(records), len({key for record in records for key in record}), MOST_PARSED_CELLS
    )
    if len(records) == 1 and list in map(type, records[0].values()):
        raise InputError(f"{path.name} is one JSON object. Save a list of records, or one record a line.")
    return TableFile.of(path.name, pd.DataFrame(records))


def _parse_lines(text: str, source: str) -> list[Any]:
    records = []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            records += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise InputError(
                f"line {number} of {source} is no whole JSON object: {error.msg} at character {error.colno}. "
                "Save a list of records, or one record a line."
            ) from None
    return records


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """The record without nesting: {"a": {"b": 1}} becomes {"a.b": 1}."""
    if dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": each for inner, each in _flattened(value).items()}
        else:
            flat[key] = value
    return flat
