"""Turn the votes of batches of trees into class probabilities, or predicted values."""

from typing import NamedTuple

import numpy as np

from fsframe import Array


class Standard(NamedTuple):
    """Takes a regression target to numbers that suit float32, and back."""

    centre: float
    spread: float


class Tally:
    """Averages the trees' class shares, or under hard votes gives each part's forest one vote."""

    def __init__(self, n_classes: int, n_rows: int, hard_votes: bool, voter_batches: int = 1) -> None:
        self._total = np.zeros((n_classes, n_rows))
        self._voter = np.zeros_like(self._total) if hard_votes else None
        self._voter_batches = voter_batches
        self._n_batches = 0

    def add(self, votes: Array) -> None:
        if self._voter is None:
            self._total += votes
            return
        self._voter += votes
        self._n_batches += 1
        if self._n_batches % self._voter_batches == 0:
            self._total += self._voter.argmax(axis=0) == np.arange(len(self._total))[:, None]
            self._voter[:] = 0

    def outputs(self, standard: Standard | None) -> Array:
        """Probabilities by row and then class, or the predicted values in regression."""
        if standard is None:
            return (self._total / self._total.sum(axis=0)).T
        return standard.centre + standard.spread * self._total[1] / self._total.sum(axis=0).round()
