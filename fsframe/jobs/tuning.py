"""Start a tuning run, or go on with a stored one."""

from collections.abc import Iterable, Mapping

from fsframe.errors import InputError
from fsframe.jobs import records, series
from fsframe.jobs.conduct import Manner
from fsframe.jobs.reporting import publish
from fsframe.reports.results import Result
from fsframe.reports.series import trials_frame
from fsframe.reports.tuning import describe_tuning
from fsframe.runs.config import as_config
from fsframe.runs.files import write_text
from fsframe.runs.folder import BEST_FILE, STUDY_FILE, TRIALS_FILE, Run
from fsframe.runs.options import Options, as_plain, command_line
from fsframe.runs.trials import open_study
from fsframe.studies.settings import Plan
from fsframe.studies.space import tuning_space
from fsframe.studies.tuning import Tuning

TRIALS = 30


def tune(options: Options, manner: Manner, run: Run | None = None) -> Result:
    n_trials = series.checked_count(options.get("trials"), "trials", TRIALS)
    request = series.request_without(options, ("trials", "ranges"), ("validate", "time"), run)
    if not isinstance(ranges := options.get("ranges", {}), Mapping):
        raise InputError('ranges must map parameters to ranges, as in {"svm.C": (0.1, 100)}.')
    ranges = {name: _plain_range(each) for name, each in ranges.items()}
    plan = Plan.resolve(request.settings)
    stored = request.stored | {"trials": n_trials, "ranges": ranges}

    def work(sitting: series.Sitting) -> Result:
        table, folder = sitting.read(request, plan), sitting.run.folder
        own = plan.for_task(table.data.task)
        tuning = Tuning(table, own, tuning_space(own, ranges))
        reading = records.Reading(
            [table],
            tuning.splits.fingerprint,
            lambda tables: Tuning(tables[0], own, tuning.space).splits.fingerprint,
        )
        notes = sitting.begin(reading, own, options=stored, params=as_plain(own.params))
        with open_study(folder / STUDY_FILE) as study, sitting.progress:
            tuning.run(study, n_trials, sitting.bench)
            best = study.best_trial.params
            result = describe_tuning(tuning, study, tuning.judge(best, sitting.bench))
        result["notes"][:0] = notes
        kept = {name: value for name, value in request.stored.items() if value != "<a data frame>"}
        if tuning.splits.method == "holdout":  # Nested folds would test on rows that the trials saw.
            kept["validate"] = "holdout"
        write_text(
            folder / BEST_FILE, as_config(kept, as_plain(tuning.plan_for(best).params), file=BEST_FILE)
        )
        result |= {
            "config": str((folder / BEST_FILE).resolve()),
            "search_command": command_line(["search", "--config", str(folder / BEST_FILE)], kept),
        } | sitting.footer
        publish(sitting.run, result, {}, {TRIALS_FILE: trials_frame(result)})
        return result

    if run is not None:
        records.require_unchanged(run.record["options"], stored, run.folder, ["trials"])
        if n_trials < (least := run.record["options"]["trials"]):
            raise InputError(f"{run.folder} has {least} trials already, which can only grow. Raise --trials.")
        return series.attend(run, manner, plan.settings.jobs, work)
    with records.new_run("tune", request, request.options.get("data"), stored, plan.params) as run:
        return series.attend(run, manner, plan.settings.jobs, work)


def _plain_range(span: object) -> object:
    """Bounds become text, since JSON could not tell them from a list of two choices."""
    if isinstance(span, tuple):
        return ":".join(map(str, span))
    if isinstance(span, Iterable) and not isinstance(span, str):
        return ["none" if each is None else as_plain(each) for each in span]
    return "" if span is None else span
