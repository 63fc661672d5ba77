"""Read ARFF files. The numeric columns of a sparse one stay sparse."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Matrix
from fsframe.data.io.compression import unreadable
from fsframe.data.io.encodings import find_codec
from fsframe.data.io.parquet import TypedFile, require_few
from fsframe.data.sparse import MOST_DENSE_CELLS, as_columns, as_dense
from fsframe.errors import InputError

ATTRIBUTE = r"""(?im)^(\s*@attribute\s+('[^']*'|"[^"]*"|\S+)\s+)"""
# The library wants a space after a keyword, knows no dates, and truncates integers, which Weka does not.
REWRITES = {
    r"(?im)^(\s*@\w+)\t": r"\1 ",
    ATTRIBUTE + r"date\b.*": r"\1string",
    ATTRIBUTE + r"integer\b": r"\1numeric",
}
DENSE_ROW = re.compile(r"(?m)^[ \t]*[^\s{%@]")


@dataclass(frozen=True, kw_only=True)
class SparseFile(TypedFile):
    """Its frame holds only the nominal columns."""

    names: list[str]  # Of all columns.
    values: Matrix  # CSC, with a nominal column's codes.

    @property
    def columns(self) -> list[str]:
        return self.names

    def numbers(self, names: Sequence[str]) -> Matrix:
        return self.values[:, pd.Index(self.names).get_indexer(pd.Index(names))]

    def read(self, text: Collection[str], skip: Collection[str], keeps_empty: bool = False) -> pd.DataFrame:
        return self._cells([name for name in self.names if name not in skip])

    def read_verbatim(self, columns: list[str], rows: "pd.Index[int]") -> pd.DataFrame:
        return TypedFile(self.name, self._cells(columns)).read_verbatim(columns, rows)

    def _cells(self, names: list[str]) -> pd.DataFrame:
        cells = pd.DataFrame(as_dense(self.numbers(names), "a table of rows"), self.frame.index, names)
        return cells.assign(**{name: self.frame[name] for name in names if name in self.frame})


def read_arff(path: Path, encoding: str | None) -> TypedFile:
    import arff

    try:
        text = path.read_text(find_codec(path, encoding)).lstrip("\ufeff")
        for pattern, replacement in REWRITES.items():
            text = re.sub(pattern, replacement, text)
        if not DENSE_ROW.search(text) and not re.search(r"(?im)^\s*@attribute.*\sstring\s*$", text):
            return _sparse(path, arff.loads(text, encode_nominal=True, return_type=arff.LOD))
        width = len(re.findall(r"(?im)^\s*@attribute", text))
        require_few(path, text.count("\n") - width, width, MOST_DENSE_CELLS)
        content = arff.loads(text)
    except InputError:
        raise
    except arff.ArffException as error:  # Its own text fails on a value with a per cent sign.
        raise unreadable(path, ValueError(error.message.replace("%d", str(error.line)))) from error
    except (OSError, ValueError, IndexError) as error:
        raise unreadable(path, error) from error
    cells = np.array(content["data"], object).reshape(-1, width)
    columns = {
        name: pd.Series(
            column, dtype="category" if isinstance(kind, list) else object if kind == "STRING" else float
        )
        for (name, kind), column in zip(content["attributes"], cells.T, strict=True)
    }
    return TypedFile.of(path, pd.DataFrame(columns))


def _sparse(path: Path, content: dict[str, Any]) -> SparseFile:
    from scipy.sparse import csr_array

    rows, kinds = content["data"], dict(content["attributes"])
    if not rows:
        raise InputError(f"{path.name} has no rows.")
    cells = np.array([cell for row in rows for cell in row.values()], float)
    parts = cells, [column for row in rows for column in row], np.cumsum([0, *map(len, rows)])
    values = as_columns(csr_array(parts, shape=(len(rows), len(kinds))), path.name, allows_missing=True)
    # Weka writes a word's presence as a nominal column of 0 and 1, which is a number too.
    nominal = {
        n: name for n, name in enumerate(kinds) if isinstance(kinds[name], list) and kinds[name] != ["0", "1"]
    }
    codes = np.nan_to_num(as_dense(values[:, list(nominal)], "a nominal column"), nan=-1).astype(int)
    columns = {
        name: pd.Categorical.from_codes(column, pd.Index(kinds[name]))
        for name, column in zip(nominal.values(), codes.T, strict=True)
    }
    frame = pd.DataFrame(columns, range(1, len(rows) + 1))
    return SparseFile(path.name, frame, names=list(kinds), values=values)
