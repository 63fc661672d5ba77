"""Say in plain words what the validation shows."""

import math
from collections.abc import Sequence

from fsframe.errors import listing, plural
from fsframe.validation.intervals import Estimate
from fsframe.validation.scores import Validation

SLIGHT = 0.005  # In units of the metric.
HIGH_SKILL = 0.6  # An AUC of 0.8.


def doubts(validation: Validation | None, leaks: Sequence[str], metric: str) -> list[str]:
    """Sentences on leaks and on drift in time. They open the verdict, since they may void the rest."""
    leads = _leak(validation, leaks, metric)
    if validation is not None and (forward := validation.forward) is not None and forward.is_clearly_lower:
        later, shuffled = (_score(each, validation.unit) for each in (forward.score, validation.selected))
        leads.append(
            f'Forward in time by "{forward.date}", {metric} is only {later}, against {shuffled} on shuffled '
            "rows. What follows holds for shuffled rows alone."
        )
    return leads


def time_warnings(validation: Validation | None) -> list[str]:
    if validation is None or (forward := validation.forward) is None or not forward.is_clearly_lower:
        return []
    return [
        f'The score leans on the date "{forward.date}", and is {_score(forward.score, validation.unit)} '
        f"on later rows. To predict the future, search again with --order-by {forward.date}."
    ]


def _leak(validation: Validation | None, leaks: Sequence[str], metric: str) -> list[str]:
    if not leaks:
        return []
    names = listing((f'"{name}"' for name in leaks), 3)
    if len(leaks) == 1:
        subject, them = f"Column {names} nearly gives", "it"
    else:
        subject, them = f"Columns {names} each nearly give", "them"
    lead = f"{subject} the target away, which may be a leak."
    if validation is None or validation.without_leaks is None:
        return [lead]
    without, own = (_score(each, validation.unit) for each in (validation.without_leaks, validation.selected))
    return [f"{lead} Without {them}, the other columns reach {metric} {without}, against {own}."]


def _score(estimate: Estimate, unit: float) -> str:
    return f"{estimate.value:,.{decimals(unit)}f}"


def verdict(
    validation: Validation | None, n_selected: int, n_features: int, n_required: int, n_constant: int = 0
) -> str:
    if validation is None:
        return "Not validated: nothing here says how this subset does on new rows."
    scope = " This judges the best subset alone, not the final model." if validation.ensemble else ""
    return _conclusion(validation, n_selected, n_features, n_required, n_constant) + scope


def _conclusion(
    validation: Validation, n_selected: int, n_features: int, n_required: int, n_constant: int
) -> str:
    if not validation.selected_beats_chance:
        if validation.selected_skill >= HIGH_SKILL:
            return "Too few independent rows or groups to tell: the score is high, but it could be luck."
        if validation.all_features_beat_chance:
            return (
                "Nothing was found: on unseen rows the selection is not clearly better than chance, "
                "although all features together are. Keep all features."
            )
        return (
            "Nothing was found: on unseen rows neither the selection nor all features "
            "are clearly better than chance. Do not rely on these columns."
        )
    if n_selected + n_constant == n_features:
        return "Selection did not help: it kept every column."
    subject = f"Keeping {n_selected:,} of {plural(n_features, 'column')}"
    if n_selected == n_required:
        caution = "All were required. If they were chosen on these rows, the score is too high."
        return f"{subject} {_against_all(validation)} {caution}"
    return f"{subject} {_against_all(validation)} {_against_random(validation)}"


def _against_all(validation: Validation) -> str:
    gain, unit = validation.gain_over_all, validation.unit
    if gain.low > 0:
        return f"does better than keeping all, by {amount(gain.value, unit)}."
    if gain.low > -SLIGHT * unit:
        return f"does as well as keeping all: any loss is under {amount(SLIGHT * unit, unit)}."
    if gain.high < 0:
        return f"does worse than keeping all, by {amount(gain.value, unit)}."
    return f"cannot be told apart from keeping all, but could be up to {amount(gain.low, unit)} worse."


def _against_random(validation: Validation) -> str:
    gain, unit = validation.gain_over_random, validation.unit
    if gain.low > 0:
        return f"The choice beats random subsets of that size, by {amount(gain.value, unit)}."
    if gain.value > SLIGHT * unit:
        lead = amount(gain.value, unit)
        return f"The choice is not clearly better than random: its lead of {lead} could be luck."
    return "The choice is no better than a random subset of that size, so selection did not help."


def decimals(unit: float) -> int:
    """The decimal places that show a thousandth of the metric's unit."""
    return max(0, 3 - round(math.log10(unit)))


def amount(difference: float, unit: float) -> str:
    places = decimals(unit)
    if not round(difference, places):
        return f"under {0.1**places:.{places}f}"
    return f"{abs(difference):,.{places}f}"
