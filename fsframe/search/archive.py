"""Every subset that a search has scored."""

import hashlib

import numpy as np

from fsframe.arrays import Array, Mask, Masks

LONGEST_KEY = 256  # Bytes. A subset of 200,000 terms would take 25,000.


class Archive:
    def __init__(self) -> None:
        self._scores: dict[bytes, float] = {}

    def __len__(self) -> int:
        return len(self._scores)

    def __contains__(self, mask: Mask) -> bool:
        return key(mask) in self._scores

    def add(self, mask: Mask, score: float) -> None:
        self._scores[key(mask)] = score

    def in_order(self) -> list[float]:
        return list(self._scores.values())

    def scores(self, masks: Masks) -> Array:
        """NaN for a subset that has not been scored."""
        return np.array([self._scores.get(key(mask), np.nan) for mask in masks])


def key(mask: Mask) -> bytes:
    return shortened(np.packbits(mask).tobytes())


def shortened(packed: bytes) -> bytes:
    return packed if len(packed) <= LONGEST_KEY else hashlib.sha256(packed).digest()
