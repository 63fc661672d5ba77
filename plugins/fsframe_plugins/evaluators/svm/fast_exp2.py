"""Powers of 2 in SIMD registers, to float32's precision. NumPy's took half of a whole evaluation."""

from typing import Any

import numpy as np

from fsframe import Array
from fsframe_plugins._shared.jit import kernel

f32: Any = np.float32

LEAST = f32(-80)  # Anything lower would end in denormal numbers, which are slow.
# Of 2 ** x between -1 and 0, highest power first.
SERIES = tuple(
    np.polynomial.Chebyshev.interpolate(np.exp2, 5, (-1, 0))
    .convert(kind=np.polynomial.Polynomial)
    .coef[::-1]
    .astype(f32)
)


@kernel
def exp2_in_place(cells: Array) -> None:
    """Replace each exponent, taken as 0 at most, with that power of 2."""
    for i in range(len(cells)):
        exponent = min(max(cells[i], LEAST), f32(0))
        whole = np.int32(exponent)
        rest, power = exponent - f32(whole), SERIES[0]
        for term in SERIES[1:]:
            power = power * rest + term
        cells[i] = power * np.int32((whole + 127) << 23).view(np.float32)
