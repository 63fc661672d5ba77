"""Start a tuning run, or go on with a stored one."""

from collections.abc import Iterable

from fsframe.commands import multi_search, run_records
from fsframe.commands.report import publish
from fsframe.commands.runner import Display, Runner
from fsframe.config.options import Options, default_of
from fsframe.config.plan import Plan
from fsframe.config.request import as_plain, command_line
from fsframe.config.toml import as_config
from fsframe.errors import InputError, flag
from fsframe.reports.results import Result
from fsframe.reports.tables import trials_frame
from fsframe.reports.tuning import describe_tuning
from fsframe.runs.files import write_text
from fsframe.runs.folder import BEST_FILE, STUDY_FILE, TRIALS_FILE, Run
from fsframe.runs.optuna_storage import open_study
from fsframe.studies.tune import Tuning
from fsframe.studies.tuning_space import tuning_space


def run_tuning(options: Options, display: Display, run: Run | None = None) -> Result:
    request = multi_search.request_of({"trials": default_of("trials", "tune")} | options, "tune", run)
    ranges = {name: _plain_range(each) for name, each in request.options.get("ranges", {}).items()}
    plan, n_trials = Plan.resolve(request.settings), request.options["trials"]
    stored = request.stored | {"ranges": ranges}

    def work(run: Run, runner: Runner) -> Result:
        table = multi_search.read(request, plan, run, runner, display)
        folder = run.folder
        own = plan.for_task(table.data.task)
        tuning = Tuning(table, own, tuning_space(own, ranges))
        split_data = run_records.SplitData(
            [table],
            tuning.splits.fingerprint,
            lambda tables: Tuning(tables[0], own, tuning.space).splits.fingerprint,
        )
        notes = run_records.begin(run, split_data, own, options=stored, params=as_plain(own.params))
        display.show_notes(notes)
        with open_study(folder / STUDY_FILE) as study, runner.searching() as context:
            tuning.run(study, n_trials, context)
            best = study.best_trial.params
            result = describe_tuning(tuning, study, tuning.judge(best, context))
        result["notes"][:0] = notes
        for_search = {name: value for name, value in stored.items() if name not in ("trials", "ranges")}
        kept = {name: value for name, value in for_search.items() if value != "<a data frame>"}
        if tuning.splits.method == "holdout":  # Nested folds would test on rows that the trials saw.
            kept["validate"] = "holdout"
        config = folder / BEST_FILE
        write_text(config, as_config(kept, as_plain(tuning.plan_for(best).params), file=BEST_FILE))
        result["config"] = str(config.resolve())
        result["search_command"] = command_line(["search", "--config", str(config)], kept)
        result.update(seconds=runner.seconds, run_dir=str(folder.resolve()))
        publish(run, result, {}, {TRIALS_FILE: trials_frame(result)})
        return result

    if run is None:
        with run_records.new_run("tune", request, request.options.get("data"), stored, plan.params) as run:
            return multi_search.execute(work, run, request, display)
    run_records.require_unchanged(run.record["options"], stored, run.folder, ["trials"])
    if n_trials < (least := run.record["options"]["trials"]):
        raise InputError(
            f"{run.folder} has {least} trials already, which can only grow. Raise {flag('trials')}."
        )
    return multi_search.execute(work, run, request, display)


def _plain_range(span: object) -> object:
    """A range as it is stored. Bounds become text, since JSON could not tell them from two choices."""
    if isinstance(span, tuple):
        return ":".join(map(str, span))
    if isinstance(span, Iterable) and not isinstance(span, str):
        return ["none" if each is None else as_plain(each) for each in span]
    return "" if span is None else span
