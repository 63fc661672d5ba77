"""A fitted model's importances, traced back through its transformers to the subset's columns."""

import re
from copy import copy
from typing import Any

import numpy as np

from fsframe import Array, Matrix
from fsframe_plugins._shared.margins import linear_importances
from fsframe_plugins._shared.preprocessing import squared_norms
from fsframe_plugins.adapters.boosters import library_of
from fsframe_plugins.adapters.nesting import is_idle, steps_of, transformed

SPREAD_ROWS = 500  # Enough to measure a column's spread.


def importances_of(steps: list[Any], rows: Matrix, owners: Array) -> Array | None:
    """The last step's importances, if it has any. `owners` maps the columns of `rows` to the subset's."""
    *steps, last = steps
    for wrapped in ("best_estimator_", "regressor_"):
        if hasattr(last, wrapped):
            return importances_of([*steps, *steps_of(getattr(last, wrapped))], rows, owners)
    weights = getattr(last, "coef_", None)
    gains: Any = _gains(last) if weights is None else None
    if (weights is None and gains is None) or (traced := _traced(steps, owners)) is None:
        return None
    found = np.zeros(owners.max() + 1)
    if weights is not None:
        points = transformed(steps, rows[:: 1 + rows.shape[0] // SPREAD_ROWS])
        weights = weights.toarray() if hasattr(weights, "toarray") else np.asarray(weights)
        if points.shape[1] != len(traced) or weights.size % len(traced):
            return None
        weights = weights.reshape(-1, len(traced))
        found[np.unique(traced)] = linear_importances(weights, traced, _variances(points))
    elif np.shape(gains) == traced.shape:
        np.add.at(found, traced, np.asarray(gains))
    else:
        return None
    return np.nan_to_num(found, posinf=0).clip(0)


def _gains(model: Any) -> Any:
    if library := library_of(model):
        return library.gains(model)
    if type(model).__module__ == "sklearn.ensemble._forest":
        # A forest's own property takes longer to check each tree than to read it.
        return sum(tree.tree_.compute_feature_importances() for tree in model.estimators_)
    return getattr(model, "feature_importances_", None)


def _traced(steps: list[Any], owners: Array) -> Array | None:
    """The owner of each column that leaves these fitted steps. None if one mixes several, or is unknown."""
    from sklearn.base import OneToOneFeatureMixin

    for step in steps:
        # Of more than two classes, a TargetEncoder makes a column for each.
        if is_idle(step) or (isinstance(step, OneToOneFeatureMixin) and not hasattr(step, "classes_")):
            continue
        if hasattr(step, "output_indices_"):
            found = _through_column_transformer(step, owners)
        elif hasattr(step, "transformer_list"):
            branches = [each for _, each in step.transformer_list if each != "drop"]
            found = _joined([_traced(steps_of(each), owners) for each in branches])
        else:
            found = _by_names(step, owners)
        if found is None:
            return None
        owners = found
    return owners


def _through_column_transformer(step: Any, owners: Array) -> Array | None:
    pieces = []
    for name, transformer, _ in step.transformers_:
        span = step.output_indices_[name]
        if width := span.stop - span.start:
            own = owners[step._transformer_to_input_indices[name]]
            piece = _traced(steps_of(transformer), own) if np.ptp(own) else own[:1].repeat(width)
            pieces.append(piece if piece is not None and len(piece) == width else None)
    return _joined(pieces)


def _joined(pieces: list[Array | None]) -> Array | None:
    known = [piece for piece in pieces if piece is not None]
    return np.concatenate(known) if known and len(known) == len(pieces) else None


def _by_names(step: Any, owners: Array) -> Array | None:
    """Name each input after its owner, and see which of those names each output's name holds."""
    nameless = copy(step)
    vars(nameless).pop("feature_names_in_", None)  # Or it would accept no others.
    try:
        names = nameless.get_feature_names_out([f"<{place}|{owner}>" for place, owner in enumerate(owners)])
    except (AttributeError, TypeError, ValueError):
        return None
    sources = [set(re.findall(r"<\d+\|(\d+)>", str(name))) for name in names]
    if any(len(each) != 1 for each in sources):
        return None
    return np.array([int(each.pop()) for each in sources], np.intp)


def _variances(points: Matrix) -> Array:
    if not hasattr(points, "toarray"):
        return np.asarray(points, float).var(axis=0)
    means = np.asarray(points.mean(axis=0)).ravel()
    return np.maximum(np.asarray(squared_norms(points.T)).ravel() / points.shape[0] - means**2, 0)
