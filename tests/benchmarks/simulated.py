"""Simulated tables of awkward shapes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.datasets import dump_svmlight_file

CAUSES = 10


class Shape(NamedTuple):
    n_rows: int
    n_columns: int
    odds: tuple = (1, 1)  # Of the classes.
    is_sparse: bool = False

    def arrays(self):
        """Each class shifts the first ten columns. Sparse rows hold 60 words, a few of them their class's."""
        n_rows, n_columns, odds, _ = self
        rng = np.random.default_rng(0)
        labels = rng.choice(len(odds), n_rows, p=np.divide(odds, sum(odds)))
        if not self.is_sparse:
            values = rng.normal(size=(n_rows, n_columns))
            values[:, :CAUSES] += rng.normal(scale=0.6, size=(len(odds), CAUSES))[labels]
            return values, labels
        words = (n_columns ** rng.random((n_rows, 60))).astype(np.int32)
        is_own = rng.random((n_rows, 2)) < 0.6
        words[:, :2][is_own] = (1000 + 50 * labels[:, None] + rng.integers(50, size=(n_rows, 2)))[is_own]
        rows = np.arange(n_rows, dtype=np.int32).repeat(60)
        return csr_array((np.ones(words.size), (rows, words.ravel()))), labels

    def write(self, folder):
        values, labels = self.arrays()
        if self.is_sparse:
            dump_svmlight_file(values, labels, str(path := Path(folder, "table.libsvm")))
        else:
            frame = pl.from_numpy(values).with_columns(label=labels)
            frame.write_csv(path := Path(folder, "table.csv"), float_precision=4)
        return path


SHAPES = {
    "tiny": Shape(100, 10),
    "wide": Shape(200, 50_000),
    "tall": Shape(1_000_000, 50, (4, 1)),
    "sparse": Shape(100_000, 200_000, (4, 1), is_sparse=True),
    "rare": Shape(100_000, 50, (500, 1)),
    "classes": Shape(10_000, 50, (1,) * 20),
}
