"""An explanation as plain data: each column's status, the alternatives and the stable core."""

from collections import defaultdict
from itertools import compress

import numpy as np
import pandas as pd

from fsframe.errors import listing, plural
from fsframe.explanation.alternatives import ScoredSubset
from fsframe.explanation.frequency import Group
from fsframe.reports.results import Result, describe_table
from fsframe.reports.tables import explanation_frame
from fsframe.studies.explain import Explanation
from fsframe.studies.statistics import stability

STATUSES = NEEDED, REPLACEABLE, NOT_NEEDED, NO_EVIDENCE = (
    "needed",
    "replaceable",
    "relevant but not needed",
    "no evidence",
)
USUAL = 0.5


def describe_explanation(explanation: Explanation, fdr: float) -> Result:
    plan, table, choices = explanation.plan, explanation.table, explanation.choices
    groups = _groups(explanation)
    columns = _describe_columns(explanation, groups, fdr)
    selected = list(compress(explanation.features.columns, explanation.selected))
    kept_groups = [each.columns for each in groups.values()]
    has_choice = not explanation.required[list(groups)].all()
    core = choices.stable_core(kept_groups) if choices else []
    # Resamples share rows, so noise that fits these rows by luck is chosen again and again.
    core = [group for group in core if any(columns[name]["relevant"] for name in group.columns)]
    subsets = list(map(_describe_subset, explanation.subsets))
    metric = plan.scoring.metric_for(table.data)
    result = {
        "command": "explain",
        "selected": selected,
        "columns": columns,
        "fdr": fdr,
        "alternatives": subsets[1:],
        "reference": subsets[0] if subsets else None,
        "n_unseen": explanation.n_unseen,
        "resamples": len(choices.subsets) if choices else 0,
        "stable": choices.is_stable(kept_groups) if choices and has_choice else None,
        "stability": choices and stability(choices.subsets, table.data.n_features),
        "stable_core": [each._asdict() for each in core],
        "metric": metric.name if plan.evaluator.trains_model else None,
        **describe_table(table),
        "remarks": explanation.notes,
    }
    return {"verdict": _verdict(result)} | result


def columns_as_text(result: Result) -> pd.DataFrame:
    """The columns' table for a spreadsheet, with one value in each cell."""
    frame = explanation_frame(result).reset_index()
    intervals = [each or [None, None] for each in frame.pop("loss_interval")]
    frame[["loss_low", "loss_high"]] = pd.DataFrame(intervals, dtype=float)
    return frame.assign(**{name: frame[name].map("; ".join) for name in ("stand_ins", "stands_in_for")})


def _groups(explanation: Explanation) -> dict[int, Group]:
    """For each kept feature, its own columns and then those of its stand-ins."""
    features, choices, members = explanation.features, explanation.choices, defaultdict(list)
    for name, owner in zip(features.columns, features.owners.tolist(), strict=True):
        members[owner].append(name)
    names = {
        kept: [name for feature in (kept, *others) for name in members[feature]]
        for kept, others in explanation.stand_ins.of.items()
    }
    return {kept: choices.group(own) if choices else Group(own, 0.0) for kept, own in names.items()}


def _describe_columns(explanation: Explanation, groups: dict[int, Group], fdr: float) -> dict[str, Result]:
    """By status, and within that by loss and then by the evidence."""
    features, choices, losses = explanation.features, explanation.choices, explanation.losses
    columns: dict[str, Result] = {
        name: {
            "status": NO_EVIDENCE,
            "selected": False,
            "required": False,
            "relevant": q_value <= fdr,
            "q_value": q_value,
            "loss": 0.0,
            "loss_interval": None,
            "stand_ins": [],
            "stands_in_for": [],
            "frequency": choices and choices.frequencies.get(name, 0.0),
            "group_frequency": None,
        }
        for name, q_value in [
            *zip(features.columns, explanation.q_values.tolist(), strict=True),
            *((name, 1.0) for name in explanation.table.constants),
        ]
    }
    kept = np.flatnonzero(explanation.selected)
    selected = {features.columns[column] for column in kept}
    for place, number in enumerate(kept):
        name, group = features.columns[number], groups[features.owners[number]]
        stand_ins = [each for each in group.columns if each not in selected]
        columns[name] |= {"selected": True, "loss": None, "stand_ins": stand_ins}
        columns[name]["required"] = bool(explanation.required[features.owners[number]])
        columns[name]["group_frequency"] = choices and group.frequency
        if losses is not None:
            loss, margin = float(losses.values[place]), float(losses.margins[place])
            columns[name] |= {"loss": loss, "loss_interval": [loss - margin, loss + margin]}
        for other in stand_ins:
            columns[other]["stands_in_for"].append(name)
    in_groups = set(compress(features.columns, np.bincount(features.owners)[features.owners] > 1))
    for name, column in columns.items():
        column["status"] = _status(column, shares_loss=name in in_groups)
    return dict(sorted(columns.items(), key=lambda pair: _order(pair[1])))


def _status(column: Result, shares_loss: bool) -> str:
    has_clear_loss = column["loss_interval"] is not None and column["loss_interval"][0] > 0
    if not column["relevant"] and (shares_loss or not has_clear_loss):
        return NO_EVIDENCE
    if column["stand_ins"]:
        return REPLACEABLE
    # A loss can be real and yet too small to measure. Resamples then keep choosing the column.
    is_chosen = column["selected"] and not column["required"]
    is_usual = is_chosen and (column["frequency"] is None or column["frequency"] >= USUAL)
    return NEEDED if has_clear_loss or is_usual else NOT_NEEDED


def _order(column: Result) -> tuple[float, ...]:
    return STATUSES.index(column["status"]), not column["selected"], -(column["loss"] or 0), column["q_value"]


def _describe_subset(subset: ScoredSubset) -> Result:
    score, gain = subset.score, subset.gain
    return {
        "columns": subset.columns,
        "score": score and score.value,
        "interval": score and [score.low, score.high],
        "gain": gain and gain.value,
        "gain_interval": gain and [gain.low, gain.high],
    }


def _verdict(result: Result) -> str:
    columns = result["columns"].values()
    if all(column["status"] == NO_EVIDENCE for column in columns):
        lead = f'No column shows a link to "{result["target"]}", so do not rely on the choice.'
        return " ".join([lead, *(() if result["stable"] else _on_stability(result))])
    kept = [column["status"] for column in columns if column["selected"]]
    phrases = {
        NEEDED: "needed",
        REPLACEABLE: "replaceable by others",
        NOT_NEEDED: "relevant but not needed",
        NO_EVIDENCE: "without evidence",
    }
    counts = [f"{kept.count(status):,} {phrase}" for status, phrase in phrases.items() if status in kept]
    n_relevant = sum(column["relevant"] and not column["selected"] for column in columns)
    sentences = [f"Of the {plural(len(kept), 'kept column')}: {', '.join(counts)}."]
    if n_dropped := len(columns) - len(kept):
        verb = "is" if n_relevant == 1 else "are"
        sentences.append(
            f'Of the {n_dropped:,} dropped, {n_relevant:,} {verb} related to "{result["target"]}".'
        )
    return " ".join([*sentences, *_on_stability(result)])


def _on_stability(result: Result) -> list[str]:
    if result["stable"] is None:
        return []
    if result["stable"]:
        return ["The choice is stable: other samples of the rows give these columns or their equals."]
    names = listing((group["columns"][0] for group in result["stable_core"]), 8)
    core = f"The stable core is {names}." if names else "No column is chosen reliably."
    return ["The choice is unstable: other samples of the rows give other columns.", core]
