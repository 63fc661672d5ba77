"""Find rows that are copies of others. A model tested on a copy of a training row looks too good."""

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.dataset import Dataset
from fsframe.errors import InputError

NOTABLE_SHARE = 0.01
TOLERATED_EXCESS = 0.25


def note_copies(data: Dataset) -> list[str]:
    if data.groups is not None:
        return []
    n_copies = data.n_rows - len(pd.unique(_fingerprints(data)))
    if n_copies <= NOTABLE_SHARE * data.n_rows:
        return []
    return [f"{n_copies:,} rows repeat another row. If they are the same record, the score is too high."]


def require_new_rows(test: Dataset, train: Dataset, source: str) -> None:
    """Columns with few values make some rows equal by chance, as often as within the training rows."""
    known, counts = np.unique(_fingerprints(train), return_counts=True)
    n_seen = np.count_nonzero(np.isin(_fingerprints(test), known))
    if n_seen / test.n_rows > counts[counts > 1].sum() / train.n_rows + TOLERATED_EXCESS:
        raise InputError(
            f"{n_seen:,} of the {test.n_rows:,} rows of {source} are also training rows, so they cannot "
            "test the result. Remove them, or drop --test."
        )


def _fingerprints(data: Dataset) -> Array:
    prints = data.labels.astype(np.uint64)
    for column in data.values.T:
        prints = (prints ^ column.view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        prints ^= prints >> np.uint64(32)
    return prints
