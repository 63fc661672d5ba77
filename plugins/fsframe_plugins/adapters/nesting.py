"""The parts of pipelines and meta-estimators."""

from typing import Any


def parts_of(model: Any) -> list[Any]:
    """The model, and every estimator or transformer inside it."""
    values = model.get_params().values()
    return [model, *(each for each in values if hasattr(each, "get_params") and not isinstance(each, type))]


def steps_of(model: Any) -> list[Any]:
    """A pipeline's steps, with those of pipelines inside it. Any other model is its own only step."""
    if not hasattr(model, "steps"):
        return [model]
    return [each for _, step in model.steps for each in steps_of(step) if not _is_blank(each)]


def members_of(model: Any) -> dict[str, Any]:
    """The models that a meta-estimator fits, by the name of their parameter."""
    members = {name: getattr(model, name, None) for name in ("estimator", "regressor", "final_estimator")}
    if isinstance(listed := getattr(model, "estimators", None), list):
        members |= dict(each for each in listed if isinstance(each, tuple))
    return {name: member for name, member in members.items() if hasattr(member, "fit")}


def is_idle(step: Any) -> bool:
    """Whether a pipeline's step does nothing to rows that are to be predicted."""
    return _is_blank(step) or (hasattr(step, "fit_resample") and not hasattr(step, "steps"))


def _is_blank(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def transformed(steps: list[Any], rows: Any) -> Any:
    for step in steps:
        rows = rows if is_idle(step) else step.transform(rows)
    return rows


def constant_model(model: Any) -> Any:
    """A model for the same task that reads no column."""
    from sklearn import get_config
    from sklearn.base import is_classifier
    from sklearn.dummy import DummyClassifier, DummyRegressor

    constant = DummyClassifier() if is_classifier(model) else DummyRegressor()
    return (
        constant.set_fit_request(sample_weight=True) if get_config()["enable_metadata_routing"] else constant
    )
