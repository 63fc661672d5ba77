"""Read Parquet and Feather files, and folders of Parquet parts."""

import re
from pathlib import Path
from typing import Any

from fsframe.data.io.compression import unreadable
from fsframe.data.io.table_file import MOST_BINARY_CELLS, TableFile, require_few
from fsframe.data.schema import require_distinct
from fsframe.errors import InputError

PARQUET_START, FEATHER_START, OLD_FEATHER_START = b"PAR1", b"ARROW1", b"FEA1"


def parquet_parts(folder: Path) -> list[Path]:
    """The folder's Parquet files, in the order of their numbers. Empty if it has other data files."""
    parts = []
    for path in folder.rglob("*"):
        if path.is_file() and not any(name.startswith(("_", ".")) for name in path.relative_to(folder).parts):
            if _start_of(path) == PARQUET_START:
                parts.append(path)
            elif not path.name.lower().startswith("readme"):
                return []
    return sorted(parts, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))


def read_arrow(path: Path) -> TableFile:
    try:
        import pyarrow as pa
    except ModuleNotFoundError as error:
        raise InputError(
            "Parquet and Feather need pyarrow. Install it with: pip install 'fsframe[parquet]'"
        ) from error
    name = path.resolve().name if path.is_dir() else path.name
    try:
        table = _read_table(path, name)
        for number, column in enumerate(table.schema):
            if pa.types.is_decimal(column.type):  # By way of its digits, which gives the nearest float.
                table = table.set_column(
                    number, column.name, table[number].cast(pa.string()).cast(pa.float64())
                )
        frame = table.to_pandas(date_as_object=False)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        raise unreadable(path, error) from error
    is_named = any(level is not None and level not in frame for level in frame.index.names)
    return TableFile.of(name, frame.reset_index(drop=not is_named))


def _read_table(path: Path, name: str) -> Any:
    from pyarrow import dataset, feather, unify_schemas

    start = PARQUET_START if path.is_dir() else _start_of(path)
    if start == OLD_FEATHER_START:  # It is never compressed.
        return feather.read_table(path)
    # Spark's timestamps would overflow after the year 2262 as nanoseconds.
    parquet = dataset.ParquetFileFormat(coerce_int96_timestamp_unit="us")
    options = {"format": "ipc" if FEATHER_START.startswith(start) else parquet}
    if path.is_dir():  # A subfolder such as year=2024 gives a column.
        options |= {"partitioning": "hive", "partition_base_dir": str(path.resolve())}
    files = [str(each.resolve()) for each in (parquet_parts(path) if path.is_dir() else [path])]
    parts = dataset.dataset(files, **options)
    require_distinct(parts.schema.names, name)
    if len(files) > 1:  # Otherwise a column that the first part lacks would be lost.
        schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
        parts = dataset.dataset(files, unify_schemas(schemas, promote_options="permissive"), **options)
    require_few(name, parts.count_rows(), len(parts.schema), MOST_BINARY_CELLS)
    return parts.to_table()


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(len(PARQUET_START))
    except OSError as error:
        raise unreadable(path, error) from error
