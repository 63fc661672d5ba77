"""Explain a stored search, or one in memory."""

import json
from functools import partial
from numbers import Integral, Real
from pathlib import Path

from fsframe.commands import run_records
from fsframe.commands.report import write_report
from fsframe.commands.runner import Display, Runner
from fsframe.commands.search import Reader, read_given, split_data, stored_plan
from fsframe.config.options import Options
from fsframe.config.plan import Plan
from fsframe.config.request import Request
from fsframe.data.io.csv_writer import csv_pieces
from fsframe.errors import InputError, flag
from fsframe.reports.explanation import columns_as_text, describe_explanation
from fsframe.reports.results import Result, describe_table
from fsframe.runs.files import write_text
from fsframe.runs.folder import COLUMNS_FILE, EXPLANATION_FILE, ExplanationRun, Run
from fsframe.studies.explain import Explainer
from fsframe.studies.search import SearchStudy

FDR = 0.1


def explain_run(folder: Path, options: Options, display: Display, read: Reader | None = None) -> Result:
    """The options add to the stored ones, but with `read` they must be complete."""
    given = {name: value for name, value in options.items() if value is not None and name != "out"}
    fdr, resamples = _own_options(given)
    with Run.open(folder) as run:
        selected = run_records.finished_search(folder)["selected"]
        merged = given if read else run_records.merge_with_stored(run.record["options"], given, folder)
        request, plan = stored_plan(run, merged, {})
        with ExplanationRun.beside(run) as own:
            reader = read or partial(read_given, request.options)
            result = _explain(plan, request, reader, selected, fdr, resamples, own, display)
        write_text(folder / EXPLANATION_FILE, json.dumps(result, indent=2))
        write_text(folder / COLUMNS_FILE, "".join(csv_pieces(columns_as_text(result))))
        write_report(folder)
    return result


def explain_choice(selected: list[str], options: Options, display: Display, read: Reader) -> Result:
    """Explain what a search with these options chose on this data, and store nothing."""
    given = dict(options)
    fdr, resamples = _own_options(given)
    request = Request.of(given)
    return _explain(Plan.resolve(request.settings), request, read, selected, fdr, resamples, None, display)


def _own_options(given: Options) -> tuple[float, int | None]:
    """Take them out of the options that describe the search."""
    fdr, resamples = given.pop("fdr", FDR), given.pop("resamples", None)
    if not isinstance(fdr, Real) or not 0 < float(fdr) < 1:
        raise InputError(f"{flag('fdr')} must lie between 0 and 1, as 0.1 does for 10%, not {fdr}.")
    if resamples is not None and (not isinstance(resamples, Integral) or int(resamples) < 2):
        raise InputError(f"{flag('resamples')} must be a whole number of 2 or more, not {resamples}.")
    return float(fdr), None if resamples is None else int(resamples)


def _explain(
    plan: Plan,
    request: Request,
    read: Reader,
    selected: list[str],
    fdr: float,
    resamples: int | None,
    run: Run | None,
    display: Display,
) -> Result:
    runner = Runner(run, display, plan.settings.jobs, plan.settings.seconds, logs="phases")

    def work() -> Result:
        study = SearchStudy(runner.read(partial(read, plan.completed(request.roles))), plan)
        are_runs_splits = True
        if run is not None:
            run_records.require_same_data(run.record, run.folder, now := split_data(study))
            are_runs_splits = run.record["fingerprint"] == now.fingerprint
        display.show(describe_table(study.table))
        explainer = Explainer(study.splits, study.plan, selected, are_runs_splits)
        with runner.searching() as context:
            explanation = explainer.run(context, resamples)
        place = run and str(run.folder.resolve())
        return describe_explanation(explanation, fdr) | {"seconds": runner.seconds, "run_dir": place}

    return runner.execute(work)
