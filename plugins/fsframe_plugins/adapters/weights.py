"""Get row weights to every model inside a pipeline or meta-estimator, or refuse."""

from typing import Any, NamedTuple

from fsframe import InputError
from fsframe_plugins.adapters.boosters import library_of
from fsframe_plugins.adapters.nesting import members_of, parts_of, steps_of

WEIGHT = "sample_weight"


class WeightRoute(NamedTuple):
    keywords: list[str]  # Of the outermost `fit`.
    needs_routing: bool  # Whether scikit-learn's metadata routing must be on.


def route_weights(model: Any, is_routing_on: bool) -> WeightRoute:
    """How to pass weights to this unfitted model, whose metadata requests may be set to that end."""
    from sklearn.utils.validation import has_fit_parameter

    learners = _learners(model)
    for learner in learners:
        if not library_of(learner) and not has_fit_parameter(learner, WEIGHT):
            raise _refusal(learner, "takes no sample_weight")
    if is_routing_on:
        return WeightRoute(_requested(model), True)
    prefix, last = "", model
    while hasattr(last, "steps"):
        prefix, last = f"{prefix}{last.steps[-1][0]}__", last.steps[-1][1]
    members = members_of(last).values()
    if learners[0] is last or (_forwards(last) and all(_is_among(each, learners) for each in members)):
        return WeightRoute([prefix + WEIGHT], False)
    _request(model, learners)
    return WeightRoute([WEIGHT], True)


def step_options(step: Any, weights: Any) -> dict[str, Any]:
    """The weights for a transformer's `fit`, if it asks for them by metadata routing."""
    from sklearn import get_config
    from sklearn.utils.metadata_routing import get_routing_for_object

    if weights is None or not get_config()["enable_metadata_routing"]:
        return {}
    return dict.fromkeys(get_routing_for_object(step).consumes("fit", [WEIGHT]), weights)


def _learners(model: Any) -> list[Any]:
    """The innermost models, each of which must be weighted."""
    from sklearn.utils.validation import has_fit_parameter

    *steps, last = steps_of(model)
    for step in steps:
        if hasattr(step, "fit_resample"):
            raise _refusal(step, "changes the rows, so that their weights no longer match")
    members = members_of(last)
    # Bagging and boosting apply the weights themselves.
    if not members or (has_fit_parameter(last, WEIGHT) and not _forwards(last)):
        return [last]
    return [learner for member in members.values() for learner in _learners(member)]


def _forwards(model: Any) -> bool:
    """Whether this meta-estimator hands `sample_weight` to its members without metadata routing."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.compose import TransformedTargetRegressor

    is_wrapper = isinstance(model, CalibratedClassifierCV | TransformedTargetRegressor)
    return is_wrapper or _is_search(model) or hasattr(model, "named_estimators")


def _is_among(part: Any, others: list[Any]) -> bool:
    return any(part is other for other in others)  # CatBoost's == compares the trees.


def _is_search(model: Any) -> bool:
    return hasattr(model, "param_grid") or hasattr(model, "param_distributions")


def _requested(model: Any) -> list[str]:
    """The names under which the user has the models ask for weights."""
    from sklearn.utils.metadata_routing import get_routing_for_object

    # A stack hands its last model all that it gets.
    finals = [getattr(part, "final_estimator", None) for part in parts_of(model)]
    keywords = set()
    for learner in _learners(model):
        routing = get_routing_for_object(learner)
        own = getattr(routing, "_self_request", None) or routing  # A router keeps its own requests apart.
        request = own.fit.requests.get(WEIGHT) if hasattr(own, "fit") else None
        cannot_ask = library_of(learner) and not hasattr(learner, "set_fit_request")
        is_direct = (
            learner is model or _is_among(learner, finals) or (cannot_ask and learner is steps_of(model)[-1])
        )
        if request is False or not (request or is_direct):
            raise _refusal(learner, "does not ask for weights, as set_fit_request(sample_weight=True) would")
        keywords.add(request if isinstance(request, str) and not is_direct else WEIGHT)
    return sorted(keywords)


def _request(model: Any, learners: list[Any]) -> None:
    from sklearn import config_context
    from sklearn.metrics import get_scorer
    from sklearn.utils.validation import has_fit_parameter

    for learner in learners:
        if not hasattr(learner, "set_fit_request"):
            raise _refusal(learner, "has no metadata routing, which weights need to reach it there")
    with config_context(enable_metadata_routing=True):
        for part in parts_of(model):
            if hasattr(part, "set_fit_request") and has_fit_parameter(part, WEIGHT):
                part.set_fit_request(sample_weight=_is_among(part, learners) or _forwards(part))
            if hasattr(part, "set_score_request"):
                part.set_score_request(sample_weight=True)
            if _is_search(part) and isinstance(part.scoring, str):
                part.scoring = get_scorer(part.scoring)
            if _is_search(part) and hasattr(part.scoring, "set_score_request"):
                part.scoring.set_score_request(sample_weight=True)


def _refusal(part: Any, cause: str) -> InputError:
    return InputError(f"{type(part).__name__} {cause}. Drop the weights, or change the model.")
