"""Refine a linear model by gradient descent on cross-entropy with an L2 term (Qiu, Shen, Wang and Wang)."""

from typing import Literal

import numpy as np

from fsframe import Array, Matrix
from fsframe_plugins._shared.jit import kernel
from fsframe_plugins._shared.preprocessing import squared_norms

Method = Literal["none", "pca_sgd", "sgd", "minibatch", "batch"]

BATCH_ROWS = 32
COMPONENTS = 10
POWER_STEPS = 4


def refine(
    points: Matrix, signs: Array, costs: Array, weights: Array, method: Method, epochs: int, seed: int
) -> tuple[Array, Array]:
    """The new weights, and the loss at the start and after each epoch."""
    rng, train = np.random.default_rng(seed), np.flatnonzero(costs)
    points, signs, costs, n = points[train], signs[train], costs[train], len(train)
    penalty, masses, weights = 1 / costs.sum(), costs / costs.mean(), weights.copy()

    projections = _principal_projections(points, rng)
    chances = np.full(n, 1 / n)
    if method == "pca_sgd" and (information := squared_norms(projections)).any():
        chances = (chances + information / information.sum()) / 2  # Half uniform, so that no row starves.
    factors = masses / (n * chances)  # A row that is drawn more often counts for less each time.

    # Each method gets the step that the curvature of one of its batches allows.
    size = {"sgd": 1, "batch": n}.get(method, min(BATCH_ROWS, n))
    whole = np.square(points.mean(axis=0)).sum() + np.linalg.norm(projections, 2) ** 2 / n
    step = 1 / ((whole + np.mean(masses**2 * squared_norms(points)) / size) / 4 + 2 * penalty)

    def loss() -> float:
        cross_entropy = np.mean(masses * np.logaddexp(0, -signs * (points @ weights)))
        return cross_entropy + penalty * weights @ weights / 2

    losses, rows = [loss()], (points.indptr, points.indices, points.data)
    for epoch in range(epochs):
        order = rng.choice(n, n, p=chances) if method == "pca_sgd" else rng.permutation(n)
        rate = step if method == "batch" else step / (1 + epoch)
        _epoch(rows, signs, factors, order, rate, penalty, np.empty(size), weights)
        losses.append(loss())
    return weights, np.array(losses)


def _principal_projections(points: Matrix, rng: np.random.Generator) -> Array:
    """Project onto the principal components by subspace iteration, which keeps the points sparse."""
    basis = points.T @ rng.normal(size=(points.shape[0], COMPONENTS))
    for _ in range(POWER_STEPS):
        projections = points @ np.linalg.qr(basis)[0]
        projections -= projections.mean(axis=0)
        basis = points.T @ projections
    return projections


@kernel
def _epoch(
    rows: tuple[Array, Array, Array],
    signs: Array,
    factors: Array,
    order: Array,
    rate: float,
    penalty: float,
    pulls: Array,
    weights: Array,
) -> None:
    starts, terms, cells = rows
    scale = 1.0  # Of all the weights, so that the L2 term need not touch each of them in every step.
    for first in range(0, len(order), len(pulls)):
        size = min(len(pulls), len(order) - first)
        for k in range(size):
            row, margin = order[first + k], 0.0
            for cell in range(starts[row], starts[row + 1]):
                margin += weights[terms[cell]] * cells[cell]
            pulls[k] = factors[row] * signs[row] / (1 + np.exp(signs[row] * margin * scale))
        scale *= 1 - rate * penalty * size / len(pulls)
        for k in range(size):
            row, amount = order[first + k], rate * pulls[k] / (len(pulls) * scale)
            for cell in range(starts[row], starts[row + 1]):
                weights[terms[cell]] += amount * cells[cell]
        if scale < 1e-50 or first + size == len(order):
            for term in range(len(weights)):
                weights[term] *= scale
            scale = 1.0
