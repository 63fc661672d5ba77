"""Start a search, or go on with a stored one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fsframe.data.sources import demo_table, read_table, table_from_frame
from fsframe.data.table import Roles, Table
from fsframe.data.unpacking import STANDARD_INPUT, name_of
from fsframe.data.unseen import with_test
from fsframe.errors import InputError
from fsframe.jobs.conduct import Manner, Outcome, Reader, conduct
from fsframe.runs.files import file_checksum
from fsframe.runs.folder import Run, versions
from fsframe.runs.options import Options, Request, as_plain, short_name, with_code_named_again
from fsframe.studies.settings import Plan

CHANGEABLE = ("data", "test", "jobs", "budget", "time")  # When a run is resumed.
IN_MEMORY = {"data": "<arrays>"}


def start(options: Options, manner: Manner, read: Reader | None = None) -> Outcome:
    """With a reader of its own, a search is stored only if the options have `out`."""
    request = Request.of(options)
    plan, data, out = Plan.resolve(request.settings), request.options.get("data"), request.options.get("out")
    if read is not None and out is None:
        return conduct(plan, request.roles, read, None, manner)
    name = (
        name_of(data).replace(" ", "-").partition(".")[0]
        if isinstance(data, Path)
        else "demo"
        if data is None
        else "frame"
    )
    record = {
        "options": request.stored | (IN_MEMORY if read else {}),
        "params": as_plain(plan.params),
        "plugin_files": _plugin_files(request),
    }
    with Run.create(out, name, record) as run:
        return conduct(plan, request.roles, read or partial(read_given, request.options), run, manner)


def resume(folder: Path, options: Options, manner: Manner, read: Reader | None = None) -> Outcome:
    """With a reader of its own, the options must be complete. Otherwise they add to the stored ones."""
    given = {name: value for name, value in options.items() if value is not None and name != "out"}
    with Run.open(folder) as run:
        stored = run.record["options"]
        merged = given if read else _over_stored(stored, given, folder)
        extension = _extension(run, given)
        request = Request.of(merged | _limits(stored, given, bool(extension)))
        _require_unchanged(stored, request.stored, folder)
        params = run.record["params"] | {"search": run.record["params"]["search"] | extension}
        standing = {f"{owner}.{key}": value for owner in params for key, value in params[owner].items()}
        plan = Plan.resolve(replace(request.settings, config_params=standing, params=_given_params(request)))
        plan = replace(plan, notes=(*plan.notes, *_differences(run, request)))
        changes = {"options": request.stored | (IN_MEMORY if read else {}), "params": params}
        return conduct(
            plan, request.roles, read or partial(read_given, request.options), run, manner, changes
        )


def _over_stored(stored: Options, given: Options, folder: Path) -> Options:
    if any(str(stored.get(name)).startswith("<") and name not in given for name in ("data", "test")):
        raise InputError(f"{folder} was started on data in memory. Pass that again, in Python.")
    for name in ("data", "test"):
        if stored.get(name) == STANDARD_INPUT and name not in given:
            raise InputError(
                f"{folder} read standard input. Give those rows again, with --{name} - or a file."
            )
    return with_code_named_again(stored, given, folder)


def read_given(options: Options, roles: Roles) -> Table:
    data, encoding = options.get("data"), options.get("encoding")
    if data is None:
        table = demo_table(roles)
    else:
        table = read_table(data, roles, encoding) if isinstance(data, Path) else table_from_frame(data, roles)
    return with_test(table, options["test"], encoding) if "test" in options else table


def _given_params(request: Request) -> dict[str, object]:
    return {name: value for name, value in request.settings.params.items() if name != "search.extension"}


def _extension(run: Run, given: Options) -> Options:
    first, old = run.record["options"].get("budget"), run.record["params"]["search"]["extension"]
    new = given.get("budget")
    if new is None or new == (old or first):
        return {}
    if new < (least := max(first or 1, run.journal.most_evaluations)):
        raise InputError(
            f"{run.folder} has a budget of {least:,} already, which can only grow. Raise --budget."
        )
    return {"extension": new}


def _limits(stored: Options, given: Options, is_extended: bool) -> Options:
    """The first budget stays, since the past was planned by it. A new one lifts the time limit."""
    time = given.get("time", None if is_extended else stored.get("time"))
    return {"budget": stored.get("budget"), "time": time}


def _require_unchanged(stored: Options, now: Options, folder: Path) -> None:
    def comparable(name: str, value: Any) -> object:
        if name in ("plugin", "evaluator", "sampler") and value:
            return list(map(short_name, [value] if isinstance(value, str) else value))
        return None if value in ([], {}) else value

    for name in sorted((stored.keys() | now.keys()) - set(CHANGEABLE)):
        if comparable(name, stored.get(name)) != comparable(name, now.get(name)):
            was = stored.get(name, "the default")
            raise InputError(
                f"{folder} was started with {was} as its {name}, which cannot change. Search again."
            )


def _plugin_files(request: Request) -> dict[str, str]:
    named: list[Any] = [*request.settings.plugins, request.settings.evaluator, request.settings.sampler]
    paths = [
        Path(str(each).partition(".py:")[0] + ".py" * (".py:" in str(each)))
        for each in named
        if isinstance(each, str | Path)
    ]
    return {path.name: file_checksum(path) for path in paths if path.suffix == ".py" and path.is_file()}


def _differences(run: Run, request: Request) -> Iterator[str]:
    then, now = run.record["versions"] | run.record["plugin_files"], versions() | _plugin_files(request)
    if changed := [name for name in then if then[name] != now.get(name)]:
        yield f"Changed since the run began: {', '.join(changed)}. The scores stored before that are kept."
