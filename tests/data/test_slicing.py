import numpy as np
import pytest
from scipy.sparse import csc_array

from fsframe import cells_at, column_blocks

VALUES = np.arange(25.0).reshape(5, 5)
CHOICES = [slice(None), slice(1, 3), np.array([4, 0, 0]), np.array([0, 0, 0, 1, 1], bool)]


@pytest.mark.parametrize("storage", [np.asfortranarray, csc_array])
@pytest.mark.parametrize("rows", CHOICES)
@pytest.mark.parametrize("columns", CHOICES)
def test_parts_are_those_that_numpy_gives(storage, rows, columns, monkeypatch):
    monkeypatch.setattr("fsframe.data.slicing.BLOCK_CELLS", 10)
    expected, values = VALUES[rows][:, columns], storage(VALUES)
    assert np.array_equal(csc_array(cells_at(values, rows, columns)).toarray(), expected)
    numbers, blocks = zip(*column_blocks(values, rows, columns), strict=True)
    assert np.array_equal(np.vstack(blocks).T, expected)
    assert np.array_equal(np.concatenate(numbers), np.arange(5)[columns])
