"""Find rows that are copies of others. A model tested on a copy of a training row looks too good."""

import numpy as np
import pandas as pd

from fsframe.arrays import Array, Matrix
from fsframe.data.dataset import Dataset

NOTABLE_SHARE = 0.01
FEW_COLUMNS = 4


def note_copies(data: Dataset) -> list[str]:
    if data.groups is not None:
        return []
    is_wide = not data.is_sparse and data.n_features > FEW_COLUMNS
    for width in (FEW_COLUMNS, None) if is_wide else (None,):  # A few often tell all rows apart.
        n_copies = np.count_nonzero(np.diff(np.sort(_fingerprints(data, width))) == 0)
        if n_copies <= NOTABLE_SHARE * data.n_rows:
            return []
    return [f"{n_copies:,} rows repeat another row. If they are the same record, the score is too high."]


def find_training_rows(test: Dataset, train: Dataset) -> Array:
    """Flags the test rows that are training rows, unless chance explains them.

    Columns with few values make some rows equal by chance, as often as within the training rows.
    """
    known, counts = np.unique(_fingerprints(train), return_counts=True)
    is_seen = np.isin(_fingerprints(test), known)
    chance = counts[counts > 1].sum() / train.n_rows
    noise = np.sqrt(chance * (1 - chance) * (1 / test.n_rows + 2 / train.n_rows))
    return is_seen & (is_seen.mean() > chance + 4 * noise)


def _fingerprints(data: Dataset, width: int | None = None) -> Array:
    prints = pd.util.hash_array(data.labels)
    columns = [_mixture(data.values)] if data.is_sparse else data.values.T[:width]
    for column in columns:
        prints = (prints ^ column.view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        prints ^= prints >> np.uint64(32)
    return prints


def _mixture(values: Matrix) -> Array:
    """A random mixture of a sparse row's values tells it from any other."""
    known = type(values)((np.nan_to_num(values.data, nan=np.pi), values.indices, values.indptr), values.shape)
    return known @ np.random.default_rng(0).random(values.shape[1])
