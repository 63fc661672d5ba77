"""Say in plain words what the validation shows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fsframe.errors import listing
from fsframe.validation.intervals import Estimate
from fsframe.validation.scores import Validation

SLIGHT, SMALL, LARGE = 0.005, 0.01, 0.03  # Losses, in units of the metric.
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


class Counts(NamedTuple):
    """Of columns."""

    selected: int
    total: int
    required: int = 0
    constant: int = 0


def verdict(validation: Validation | None, counts: Counts, target: str, metric: str) -> str:
    """What to do, and then the evidence for it."""
    if validation is None:
        return "Not validated: nothing here says how this subset does on new rows."
    scope = " This judges the best subset alone, not the final model." if validation.ensemble else ""
    if not validation.selected_beats_chance:
        return _without_signal(validation, target, metric) + scope
    own, of_all = (_score(each, validation.unit) for each in (validation.selected, validation.all_features))
    if counts.selected + counts.constant == counts.total:
        return (
            f'Keep every column: selection did not help. They predict "{target}" with {metric} {own}.{scope}'
        )
    these = f"{'this' if counts.selected == 1 else 'these'} {counts.selected:,} of {counts.total:,} columns"
    sense = ", where nearer 0 is better" if metric.startswith("neg_") else ""
    advice, comparison, bound = _against_all(validation, these)
    lead = f'{advice}: for predicting "{target}", that {comparison} ({metric} {own} against {of_all}{sense}).'
    if counts.selected == counts.required:
        rest = "All were required. If they were chosen on these rows, the score is too high."
    else:
        rest = _against_random(validation)
    return f"{lead} {bound} {rest}{scope}"


def _without_signal(validation: Validation, target: str, metric: str) -> str:
    own, of_all = (_score(each, validation.unit) for each in (validation.selected, validation.all_features))
    if validation.selected_skill >= HIGH_SKILL:
        return (
            f"Too few independent rows or groups to tell, so gather more: the {metric} of {own} for "
            f'"{target}" is high, but it could be luck.'
        )
    if validation.all_features_beat_chance:
        return (
            f'Nothing was found, so keep all features: they predict "{target}" with {metric} {of_all}. '
            "On unseen rows the selection is not clearly better than chance."
        )
    return (
        f'Nothing was found, so do not rely on these columns to predict "{target}" ({metric} {own}). '
        "On unseen rows neither the selection nor all features are clearly better than chance."
    )


def _against_all(validation: Validation, these: str) -> tuple[str, str, str]:
    """The advice, how the selection compares with all features, and a sentence on how sure that is."""
    gain, unit = validation.gain_over_all, validation.unit
    at_worst = f"Any loss is very likely {amount(gain.low, unit)} at most."
    if gain.low > 0:
        return (
            f"Use {these}",
            "does better than keeping all",
            f"It very likely gains {amount(gain.low, unit)} or more.",
        )
    if gain.low > -SLIGHT * unit:
        return f"Use {these}", "does as well as keeping all", at_worst
    if gain.high < 0 and gain.value < -SMALL * unit:
        return f"Use {these} only if fewer are worth a lower score", "does worse than keeping all", at_worst
    if gain.low < -LARGE * unit or gain.value < -SMALL * unit:
        doubt = f"The rows are too few to rule out a loss of {amount(gain.low, unit)}."
        return f"Use {these}, but check on more rows", "may do as well as keeping all", doubt
    return f"Use {these}", f"does {'nearly' if gain.high < 0 else 'about'} as well as keeping all", at_worst


def _against_random(validation: Validation) -> str:
    gain, unit = validation.gain_over_random, validation.unit
    if gain.low > 0:
        return f"The choice beats random subsets of that size, by {amount(gain.value, unit)}."
    if gain.value > SLIGHT * unit:
        lead = amount(gain.value, unit)
        return f"The choice is not clearly better than random: its lead of {lead} could be luck."
    return "The choice is no better than a random subset of that size, so careful selection did not help."


def decimals(unit: float) -> int:
    """The decimal places that show a thousandth of the metric's unit."""
    return max(0, 3 - round(math.log10(unit)))


def amount(difference: float, unit: float) -> str:
    places = decimals(unit)
    if not round(difference, places):
        return f"under {0.1**places:.{places}f}"
    return f"{abs(difference):,.{places}f}"
