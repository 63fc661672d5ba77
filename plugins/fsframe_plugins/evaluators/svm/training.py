"""Train on some rows of a kernel matrix, one class against the rest at a time."""

from typing import NamedTuple

import numpy as np

from fsframe import Array
from fsframe_plugins._shared.margins import positive_classes
from fsframe_plugins._shared.simd import LANES
from fsframe_plugins.evaluators.svm import smo
from fsframe_plugins.evaluators.svm.gram import WORKING_ROWS, Gram

MOST_STEPS = 10_000_000  # As in LIBSVM, or 100 for each row if that is more.


class SvmProblems(NamedTuple):
    """Each row's sign and cost, by problem and then row. A row that is not trained on has a cost of 0."""

    signs: Array
    costs: Array

    @classmethod
    def of(cls, labels: Array, weights: Array, masses: Array, c: float, is_balanced: bool) -> "SvmProblems":
        """`masses` holds each class's total weight, and `weights` a mean of 1 over the rows behind it."""
        positives = np.array(positive_classes(len(masses)))[:, np.newaxis]
        is_positive, shares = labels == positives, masses[positives] / masses.sum()
        sides = 2 * np.where(is_positive, shares, 1 - shares) if is_balanced else np.ones(is_positive.shape)
        return cls(np.where(is_positive, 1.0, -1.0), c * weights / np.where(sides > 0, sides, 1))


class Solution(NamedTuple):
    coefficients: Array  # By row and then problem, as are the margins.
    biases: Array
    margins: Array


def solve(gram: Gram, problems: SvmProblems) -> Solution:
    solved = [_solve(gram, signs, costs) for signs, costs in zip(problems.signs, problems.costs, strict=True)]
    coefficients, biases, margins = zip(*solved, strict=True)
    return Solution(np.column_stack(coefficients), np.array(biases), np.column_stack(margins))


def _solve(gram: Gram, signs: Array, costs: Array) -> tuple[Array, float, Array]:
    signs = signs * (costs > 0)  # Or a test row's label would show in how its margin is rounded.
    bounds = signs * costs
    problem = smo.Problem(np.minimum(bounds, 0), np.maximum(bounds, 0), np.zeros(len(signs)), signs.copy())
    scratch, size, steps = _scratch(len(signs)), 0, 0
    while steps < max(MOST_STEPS, 100 * len(signs)):
        size, taken = smo.advance(problem, gram.cache, scratch, size)
        if not size:
            break
        steps += taken
        if gram.cache.slots[scratch.members[:size]].min() < 0:
            gram.require(scratch.members[:size])
    bias = _bias(problem)
    return problem.coefficients, bias, signs - problem.residuals + bias


def _bias(problem: smo.Problem) -> float:
    can_rise, can_fall = problem.coefficients < problem.high, problem.coefficients > problem.low
    if (is_free := can_rise & can_fall).any():
        return float(problem.residuals[is_free].mean())
    if not can_rise.any() or not can_fall.any():  # The training rows are all on one side.
        return 10.0 if can_rise.any() else -10.0
    return float(problem.residuals[can_rise].max() + problem.residuals[can_fall].min()) / 2


def _scratch(n_rows: int) -> smo.Scratch:
    size = min(WORKING_ROWS, -(-n_rows // LANES) * LANES)
    newcomers = size if size >= n_rows else size // 4  # From each side.
    residuals, diagonal, rise_bar, fall_bar = np.zeros((4, size), np.float32)
    return smo.Scratch(
        members=np.zeros(size, np.uint32),
        previous=np.zeros(size, np.uint32),
        is_member=np.zeros(n_rows, bool),
        heaps=np.empty((2, newcomers), np.int64),
        keys=np.empty((2, newcomers)),
        block=np.zeros((size, size), np.float32),
        is_copied=np.zeros(size, bool),
        before=np.empty(size),
        residuals=residuals,
        diagonal=diagonal,
        rise_bar=rise_bar,
        fall_bar=fall_bar,
        positions=np.arange(size, dtype=np.float32),
        lanes=np.empty(2 * LANES, np.float32),
    )
