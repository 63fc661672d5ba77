"""Read a MATLAB file that holds a matrix of features and a vector of labels, such as X and Y."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsframe.data.io.compression import unreadable
from fsframe.data.io.table_file import MOST_BINARY_CELLS, SparseFile, TableFile, positional_names, require_few
from fsframe.data.sparse import as_columns
from fsframe.errors import InputError, listing

FEATURE_NAMES = ("x", "fea", "features", "data")
LABEL_NAMES = ("y", "gnd", "labels", "label", "target", "class")


def read_matlab(path: Path, target: str | None) -> TableFile:
    """The file's matrix, with its labels as a last column. `target` may name their variable."""
    from scipy.io import loadmat, whosmat  # Slow to import.

    try:
        with warnings.catch_warnings(action="error"):  # SciPy only warns of a variable that it cannot read.
            variables = whosmat(path, appendmat=False)
            features, labels = _choose({name: shape for name, shape, _ in variables}, target, path.name)
            for name, shape, kind in variables:
                if name in (features, labels) and kind != "sparse":
                    require_few(path.name, shape[0], math.prod(shape[1:]), MOST_BINARY_CELLS)
            content = loadmat(path, appendmat=False, variable_names=[features, *filter(None, [labels])])
        return _as_table(path.name, content[features], labels, content.get(labels))
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(f"{path.name} is in MATLAB's format 7.3. Save it again with -v7.") from None
    except Exception as error:  # Damage can raise anything.
        raise unreadable(path, error) from error


def _choose(shapes: dict[str, tuple[int, ...]], target: str | None, source: str) -> tuple[str, str | None]:
    """The names of the matrix, and of its labels if there are any."""
    matrices = [name for name, shape in shapes.items() if len(shape) == 2 and name != target]
    usual = [name for usual in FEATURE_NAMES for name in matrices if name.lower() == usual][:1]
    matrices = usual or [name for name in matrices if min(shapes[name]) > 1]
    held = listing(f"{name} ({' × '.join(map(str, shape))})" for name, shape in shapes.items()) or "nothing"
    if len(matrices) != 1:
        raise InputError(f"{source} needs one matrix of features, named X, but holds {held}.")
    vectors = [
        name
        for name, shape in shapes.items()
        if name != matrices[0] and math.prod(shape) == max(shape) in shapes[matrices[0]]
    ]
    usual = [name for name in shapes if name == target] or [
        name for name in shapes if name.lower() in LABEL_NAMES
    ]
    labels = usual or vectors
    if len(labels) > 1 or not set(labels) <= set(vectors):
        raise InputError(f"{source} needs one vector, named Y, with a label for each row, but holds {held}.")
    return matrices[0], labels[0] if labels else None


def _as_table(source: str, matrix: Any, target: str | None, labels: Any) -> TableFile:
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"the matrix in {source} must hold real numbers.")
    notes, others = [], pd.DataFrame(index=range(matrix.shape[0]))
    if target is not None:
        cells = np.ravel(labels.toarray() if hasattr(labels, "toarray") else labels).tolist()
        cells = [np.ravel(cell)[0] if np.size(cell) else None for cell in cells]  # A cell array nests them.
        others = pd.DataFrame({target: cells})
        if len(others) != matrix.shape[0]:
            matrix, notes = (
                matrix.T,
                ["The matrix has a column for each label, so its rows are the features."],
            )
    names = positional_names(matrix.shape[1])
    if isinstance(matrix, np.ndarray):
        frame = pd.DataFrame(matrix.astype(np.float64), columns=names, copy=False)
        return TableFile.of(source, pd.concat([frame, others], axis=1), notes=notes, target=target)
    if matrix.format == "csc":  # Compiled code would follow a damaged index. SciPy checks its other formats.
        matrix.check_format(full_check=True)
    values, names = as_columns(matrix, source, allows_missing=True), [*names, *others.columns]
    values.resize(len(others), len(names))
    return SparseFile.of(source, others, notes=notes, target=target, all_names=names, values=values)
