"""Start a search, or go on with a stored one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from fsframe.commands import run_records
from fsframe.commands.report import publish
from fsframe.commands.runner import Display, Outcome, Runner
from fsframe.config.algorithm_choice import flattened
from fsframe.config.options import Options
from fsframe.config.plan import Plan
from fsframe.config.request import Request, as_plain
from fsframe.data.io.test_file import with_test
from fsframe.data.sources import demo_table, read_table, table_from_frame
from fsframe.data.table import Roles, Table
from fsframe.errors import InputError, PluginError, flag
from fsframe.reports.details import search_details
from fsframe.reports.results import Result, describe_study, describe_table
from fsframe.runs.folder import HISTORY_FILE, Run, read_record
from fsframe.runs.model_files import model_arrays, save_model
from fsframe.studies.search import SearchStudy, Study
from fsframe.validation.splits import Splits

Reader = Callable[[Roles], Table]

CHANGEABLE = ("budget", "time")  # The options that may change when a run is resumed.
IN_MEMORY = {"data": "<arrays>"}


def start_search(options: Options, display: Display, read: Reader | None = None) -> Outcome:
    """Run a new search. `read` supplies data in memory, and the run is then stored only if `out` is given."""
    request = Request.of(options)
    plan, data, out = Plan.resolve(request.settings), request.options.get("data"), request.options.get("out")
    if read is not None and out is None:
        return _search(plan, request.roles, read, None, display)
    stored = request.stored | (IN_MEMORY if read else {})
    with run_records.new_run("search", request, data, stored, plan.params) as run:
        return _search(plan, request.roles, read or partial(read_given, request.options), run, display)


def resume_search(folder: Path, options: Options, display: Display, read: Reader | None = None) -> Outcome:
    """Resume a stored search. The options add to the stored ones, but with `read` they must be complete."""
    given = {name: value for name, value in options.items() if value is not None and name != "out"}
    with Run.open(folder) as run:
        merged = given if read else run_records.merge_with_stored(run.record["options"], given, folder)
        return go_on(run, merged, given, display, read)


def go_on(run: Run, merged: Options, given: Options, display: Display, read: Reader | None = None) -> Outcome:
    """Replay an open run, and search on where its evaluations end."""
    request, plan = stored_plan(run, merged, given)
    changes = {"options": request.stored | (IN_MEMORY if read else {})}
    notes = tuple(run_records.version_notes(run, request))
    reader = read or partial(read_given, request.options)

    def read_with_notes(roles: Roles) -> Table:
        table = reader(roles)
        return replace(table, notes=(*table.notes, *notes))

    return _search(plan, request.roles, read_with_notes, run, display, changes)


def stored_plan(run: Run, merged: Options, given: Options) -> tuple[Request, Plan]:
    """The request and the plan of a stored search. `merged` is its options with the `given` ones."""
    stored, extension = run.record["options"], _extension(run, given)
    request = Request.of(merged | _limits(stored, given, bool(extension)))
    run_records.require_unchanged(stored, request.stored, run.folder, CHANGEABLE)
    params = run.record["params"] | {"search": run.record["params"]["search"] | extension}
    settings = replace(request.settings, config_params=flattened(params), params=_given_params(request))
    return request, Plan.resolve(settings)


def earlier_result(folder: Path, options: Options, read: Reader) -> Result | None:
    """As `run_records.earlier_result`, for a caller that gives the data and all options again."""
    if (result := run_records.earlier_result(folder, options)) is not None:
        record, request = read_record(folder), Request.of(options)
        run_records.require_unchanged(record["options"], request.stored, folder, CHANGEABLE)
        plan = Plan.resolve(request.settings)
        study = SearchStudy(read(plan.completed(request.roles)), plan)
        run_records.require_same_data(record, folder, split_data(study))
    return result


def read_given(options: Options, roles: Roles) -> Table:
    data, encoding = options.get("data"), options.get("encoding")
    if data is None:
        table = demo_table(roles)
    else:
        table = read_table(data, roles, encoding) if isinstance(data, Path) else table_from_frame(data, roles)
    return with_test(table, options["test"], encoding) if "test" in options else table


def _search(
    plan: Plan,
    roles: Roles,
    read: Reader,
    run: Run | None,
    display: Display,
    changes: Mapping[str, object] | None = None,
) -> Outcome:
    """Read, search and store. `changes` go into the run's record once the data is known to be the same."""
    runner = Runner(run, display, plan.settings.jobs, plan.settings.seconds)
    folder = run.folder if run else None
    job: SearchStudy | None = None

    def work() -> Outcome:
        nonlocal job
        table = runner.read(partial(read, plan.completed(roles)))
        job = SearchStudy(table, plan)
        if run is not None:
            record = dict(changes or {}, params=as_plain(job.plan.params), file_widths=table.file_widths)
            job.add_notes(run_records.begin(run, split_data(job), job.plan, **record))
        display.show(describe_table(job.table, job.plan.notes))
        with runner.searching() as context:
            study = job.run(context)
        result = describe_study(study, folder)
        if run is not None:
            result["model_stored"] = _store_model(run, study)
            publish(run, result, search_details(study), {HISTORY_FILE: pd.DataFrame(study.selection.history)})
        return Outcome(study, result)

    def best_so_far() -> Outcome | None:
        study = job.so_far() if job else None
        return Outcome(study, describe_study(study, folder)) if study else None

    return runner.execute(work, best_so_far)


def split_data(job: SearchStudy) -> run_records.SplitData:
    def fingerprint_of(tables: Sequence[Table]) -> str:
        return Splits.choose(tables[0], job.plan.settings).fingerprint

    return run_records.SplitData([job.splits.table], job.splits.fingerprint, fingerprint_of)


def _store_model(run: Run, study: Study) -> bool:
    if study.model is None or not study.plan.evaluator.stores_model:
        return False
    try:
        arrays = model_arrays(study.model)
    except PluginError:
        if study.plan.scoring.choices.evaluator.adapter is None:
            raise
        return False  # Not every library's model can be stored without a pickle.
    save_model(run.folder, study.model, arrays, study.plan)
    return True


def _given_params(request: Request) -> dict[str, object]:
    return {name: value for name, value in request.settings.params.items() if name != "search.extension"}


def _extension(run: Run, given: Options) -> Options:
    first, old = run.record["options"].get("budget"), run.record["params"]["search"]["extension"]
    new = given.get("budget")
    if new is None or new == (old or first):
        return {}
    if new < (least := max(first or 1, run.journal.most_evaluations)):
        raise InputError(
            f"{run.folder} has a budget of {least:,} already, which can only grow. Raise {flag('budget')}."
        )
    return {"extension": new}


def _limits(stored: Options, given: Options, is_extended: bool) -> Options:
    """The budget and time of a resumed run. It keeps its first budget, and an extension lifts its time."""
    time = given.get("time", None if is_extended else stored.get("time"))
    return {"budget": stored.get("budget"), "time": time}
