"""Names for arrays in signatures."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # An Array, or a SciPy sparse array.
Mask: TypeAlias = NDArray[np.bool_]  # One subset: a flag for each feature.
Masks: TypeAlias = NDArray[np.bool_]  # One subset a row.
