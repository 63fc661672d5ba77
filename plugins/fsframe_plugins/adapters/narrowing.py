"""Narrow every list of columns inside a model to one subset."""

from dataclasses import replace
from typing import Any

import numpy as np

from fsframe_plugins.adapters.boosters import library_of
from fsframe_plugins.adapters.columns import Columns, Names
from fsframe_plugins.adapters.nesting import constant_model, is_idle, members_of


def narrowed(model: Any, columns: Columns) -> Any:
    """The unfitted model, changed in place. One that reads none of the subset gives way to a constant."""
    if not columns.kept:
        return constant_model(model)
    if library := library_of(model):
        library.narrow(model, columns)
    elif hasattr(model, "steps"):
        *steps, last = [step for _, step in model.steps]
        columns = narrow_steps(steps, columns)
        if (fitting := narrowed(last, columns)) is not last:
            return fitting
    else:
        for name, member in members_of(model).items():
            if name == "final_estimator" or (fitting := narrowed(member, columns)) is member:
                continue  # A stack's last model reads predictions.
            if not hasattr(model, "estimators"):
                return fitting
            model.set_params(**{name: fitting})
    return model


def narrow_steps(steps: list[Any], columns: Columns) -> Columns:
    """Narrow these transformers in place, and return the columns that leave the last."""
    for step in steps:
        columns = _narrow_step(step, columns)
    return columns


def _narrow_step(step: Any, columns: Columns) -> Columns:
    if is_idle(step):
        return columns
    if hasattr(step, "steps"):
        return narrow_steps([each for _, each in step.steps], columns)
    if hasattr(step, "transformers") and hasattr(step, "remainder"):
        return _narrow_column_transformer(step, columns)
    if hasattr(step, "transformer_list"):
        outputs = {name: _narrow_branch(each, columns) for name, each in step.transformer_list}
        step.transformer_list = [
            (name, each if outputs[name].kept else "drop") for name, each in step.transformer_list
        ]
        return _side_by_side(step, outputs)
    if _is_projection(step):  # The same columns for any subset.
        made = tuple(f"{type(step).__name__.lower()}{number}" for number in range(step.n_components))
        return Columns(made, made) if columns.kept else columns
    return replace(columns, types=None) if _keeps_columns(step) else columns.blurred()


def _narrow_branch(transformer: Any, columns: Columns) -> Columns:
    is_dropped = isinstance(transformer, str) and transformer == "drop"
    return Columns((), ()) if is_dropped or not columns.whole else _narrow_step(transformer, columns)


def _narrow_column_transformer(step: Any, columns: Columns) -> Columns:
    branches, outputs, used = [], {}, set[str | None]()
    for name, transformer, selection in step.transformers:
        own, selection = _selected(selection, columns)
        outputs[name] = _narrow_branch(transformer, own)
        branches.append((name, transformer if outputs[name].kept else "drop", selection))
        used.update([None] if None in own.whole else own.whole)
    if None in used or None in columns.whole:
        rest = columns.blurred()
    else:
        rest = columns.only([str(name) for name in columns.whole if name not in used])
    outputs["remainder"] = _narrow_branch(step.remainder, rest)
    step.transformers, step.remainder = branches, step.remainder if outputs["remainder"].kept else "drop"
    return _side_by_side(step, outputs)


def _selected(selection: Any, columns: Columns) -> tuple[Columns, Any]:
    """The columns of one branch of a ColumnTransformer, and its selection for the subset."""
    from sklearn.compose import make_column_selector

    if isinstance(selection, make_column_selector) and columns.types is not None:
        chosen = set(selection(columns.types))
        return columns.only([str(name) for name in columns.whole if name in chosen]), selection
    if callable(selection):
        return columns.blurred(), selection
    names = columns.names(selection)
    own, made = columns.only(names), columns.unknown(names)
    found: list[Any]
    if None not in columns.whole or (columns.can_place(names) and not made):
        found = columns.positions(names)
    else:  # An earlier step makes these columns, and only it knows where they are.
        found = [name for name in names if name in made or name in own.kept]
        own = replace(own, kept=tuple(found))
    is_scalar = isinstance(selection, str | int | np.integer)  # Such a branch gets one dimension.
    return own, found[0] if is_scalar and found else found


def _side_by_side(step: Any, outputs: dict[str, Columns]) -> Columns:
    style = getattr(step, "verbose_feature_names_out", True)

    def spelled(branch: str, name: str) -> str:
        if callable(style):
            return style(branch, name)
        if isinstance(style, str):
            return style.format(transformer_name=branch, feature_name=name)
        return f"{branch}__{name}" if style else name

    def joined(by_branch: dict[str, Names]) -> Names:
        return tuple(name and spelled(branch, name) for branch, names in by_branch.items() for name in names)

    return Columns(
        joined({branch: each.whole for branch, each in outputs.items()}),
        joined({branch: each.kept for branch, each in outputs.items()}),
    )


def _is_projection(step: Any) -> bool:
    is_decomposition = type(step).__module__.startswith("sklearn.decomposition")
    return is_decomposition and isinstance(step.n_components, int)


def _keeps_columns(step: Any) -> bool:
    """Whether each column comes out in the place where it went in."""
    from sklearn.base import OneToOneFeatureMixin

    if hasattr(step, "add_indicator"):  # An imputer.
        return not step.add_indicator
    if hasattr(step, "encode"):  # KBinsDiscretizer.
        return bool(step.encode == "ordinal")
    return isinstance(step, OneToOneFeatureMixin) or getattr(step, "feature_names_out", "") == "one-to-one"
