"""Read LIBSVM files, whose lines look like `1 qid:7 3:0.5 8:2`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from fsframe.arrays import Matrix
from fsframe.data.io.compression import unreadable
from fsframe.data.sparse import as_columns
from fsframe.errors import InputError, require_columns

TARGET, QUERY = "label", "qid"
LINE = re.compile(r"[-+]?[\d.]*([eE][-+]?\d+)?(\s+qid:\d+)?(\s*\b\d+:[-+]?[\d.]+([eE][-+]?\d+)?(?!\S))*+\s*")
LINE_START = re.compile(rb"(?m)^[ \t]*[^\s#]+(?:[ \t]+qid:(\S+))?")


@dataclass(frozen=True)
class LibsvmFile:
    """It has no names and no fixed width: a file ends at the last column that it happens to use."""

    name: str
    rows: Matrix  # CSR, with a column for every index from 0.
    frame: pd.DataFrame  # The labels, and any query ids.

    def numbers(self, names: Sequence[str]) -> Matrix:
        """The columns that those indices name."""
        require_columns(names, filter(str.isdecimal, names), self.name)
        indices, rows = np.array(names, np.intp), self.rows.copy()
        rows.resize(len(self.frame), indices.max() + 1)
        return as_columns(rows, self.name)[:, indices]


def looks_like_libsvm(lines: list[str]) -> bool:
    bare = [line.partition("#")[0] for line in lines]
    return any(":" in line for line in bare) and all(map(LINE.fullmatch, bare))


def read_libsvm(path: Path, codec: str, needs_labels: bool) -> LibsvmFile:
    from sklearn.datasets import load_svmlight_file  # Slow to import, and few files need it.

    try:
        content = path.read_text(codec).lstrip("\ufeff").encode()
        values, labels = load_svmlight_file(BytesIO(content), zero_based=True, multilabel=not needs_labels)
    except (OSError, UnicodeError) as error:
        raise unreadable(path, error) from error
    except (ValueError, OverflowError, IndexError) as error:
        cause = str(error)[:200].rstrip(".")
        raise InputError(
            f'{path.name} must be LIBSVM text, in lines such as "1 3:0.5 8:2": {cause}.'
        ) from error
    if not values.nnz:
        raise InputError(f"{path.name} holds no values.")
    if not needs_labels:  # Only as a list of several may a label be left out.
        labels = [each[0] if len(each) == 1 else np.nan for each in labels]
    frame = pd.DataFrame({TARGET: labels}, index=range(1, len(labels) + 1))
    if b"qid:" in content:  # scikit-learn's own way to read them takes quadratic time.
        queries = [query.decode() or None for query in LINE_START.findall(content)]
        if any(queries) and len(queries) == len(frame):
            frame[QUERY] = queries
    return LibsvmFile(path.name, values, frame)
