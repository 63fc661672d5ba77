"""The result of `fsframe tune`, as plain data."""

import optuna
from optuna.trial import FrozenTrial

from fsframe.errors import plural
from fsframe.reports.results import Result, describe_table
from fsframe.studies.tune import Tuning, TuningScores
from fsframe.validation.verdict import amount

STATES = {"COMPLETE": "complete", "PRUNED": "pruned", "FAIL": "failed"}
LEAST_TRIALS = 5  # To say which parameters mattered.


def describe_tuning(tuning: Tuning, study: optuna.Study, scores: TuningScores) -> Result:
    trials = [_trial(each, tuning) for each in study.trials if each.state.is_finished()]
    best = study.best_trial
    estimates = {"tuned": scores.tuned, "defaults": scores.defaults, "gain": scores.gain}
    errors = [each["error"] for each in trials if each["error"]]
    notes = [f"{plural(len(errors), 'trial')} failed, first because {errors[0]}"] if errors else []
    return {
        "command": "tune",
        "verdict": _verdict(best.number, scores),
        "gained": bool(best.number) and scores.gain.low > 0,
        "best_trial": best.number,
        "best_params": best.params or tuning.defaults,
        "default_params": tuning.defaults,
        "validation": {
            "method": tuning.splits.method,
            "metric": tuning.metric.name,
            "unit": scores.unit,
            "n_rows": scores.n_rows,
            **{name: each.value for name, each in estimates.items()},
            "intervals": {name: [each.low, each.high] for name, each in estimates.items()},
        },
        "ranges": {
            name: {key: value for key, value in vars(each).items() if key != "step"}
            for name, each in tuning.space.items()
        },
        "importances": _importances(study),
        "trials": trials,
        "algo": tuning.plan.settings.algo,
        "evaluator": tuning.plan.evaluator.name,
        "budget": tuning.budget,
        **describe_table(tuning.splits.table_for(0), [*tuning.plan.notes, *notes]),
    }


def _importances(study: optuna.Study) -> dict[str, float] | None:
    """Each parameter's fANOVA importance, from each trial's first search, so that pruned trials count."""
    firsts = [
        optuna.create_trial(
            params=each.params, distributions=each.distributions, value=each.intermediate_values[0]
        )
        for each in study.trials
        if each.params and each.intermediate_values
    ]
    if len(firsts) < LEAST_TRIALS or len({each.value for each in firsts}) < 2:
        return None
    alike = optuna.create_study()
    alike.add_trials(firsts)
    evaluator = optuna.importance.FanovaImportanceEvaluator(n_trees=32, seed=0)
    shares = optuna.importance.get_param_importances(alike, evaluator=evaluator)
    return {name: float(share) for name, share in shares.items()}


def _trial(trial: FrozenTrial, tuning: Tuning) -> Result:
    return {
        "number": trial.number,
        "state": STATES[trial.state.name],
        "score": trial.value,
        "params": trial.params or tuning.defaults,
        "error": trial.user_attrs.get("error"),
    }


def _verdict(best: int, scores: TuningScores) -> str:
    gain, unit = scores.gain, scores.unit
    if not best:
        return "Tuning gained nothing. No trial beat the defaults."
    if gain.low > 0:
        return f"Tuning helped. On rows that no trial saw, the winner is ahead by {amount(gain.value, unit)}."
    if gain.value > 0:
        return (
            "Tuning gained nothing clear. On rows that no trial saw, the winner's lead of "
            f"{amount(gain.value, unit)} over the defaults could be luck."
        )
    return "Tuning gained nothing. On rows that no trial saw, the winner is no better. Keep the defaults."
