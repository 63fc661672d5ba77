"""Start a search, or go on with a stored one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fsframe.data.sources import demo_table, read_table, table_from_frame
from fsframe.data.table import Roles, Table
from fsframe.data.unseen import with_test
from fsframe.errors import InputError
from fsframe.jobs.conduct import Manner, Outcome, Reader, conduct
from fsframe.runs.files import file_checksum
from fsframe.runs.folder import Run, versions
from fsframe.runs.options import Options, Request, as_plain, short_name, with_code_named_again
from fsframe.studies.settings import Plan

CHANGEABLE = ("data", "test", "jobs", "budget", "time")  # When a run is resumed.


def start(options: Options, manner: Manner, read: Reader | None = None) -> Outcome:
    """With a reader of its own, a search is stored only if the options have `out`."""
    request = Request.of(options)
    plan, data, out = Plan.resolve(request.settings), request.options.get("data"), request.options.get("out")
    if read is not None and out is None:
        return conduct(plan, request.roles, read, None, manner)
    name = data.name.partition(".")[0] if isinstance(data, Path) else "demo" if data is None else "frame"
    record = {
        "options": request.stored | ({"data": "<arrays>"} if read else {}),
        "params": as_plain(plan.params),
        "plugin_files": _plugin_files(request),
    }
    with Run.create(out, name, record) as run:
        return conduct(plan, request.roles, read or partial(_read, request.options), run, manner)


def resume(folder: Path, options: Options, manner: Manner, read: Reader | None = None) -> Outcome:
    given = {name: value for name, value in options.items() if value is not None and name != "out"}
    with Run.open(folder) as run:
        stored = run.record["options"]
        for name in ("data", "test"):
            if str(stored.get(name)).startswith("<") and name not in given and read is None:
                raise InputError(f"{folder} was started in Python, on data in memory. Resume it there.")
        merged = with_code_named_again(stored, given, folder)
        _require_unchanged(stored, Request.of(merged).stored, folder)
        merged, params = _extended(run, merged, given)
        standing = {f"{owner}.{key}": value for owner in params for key, value in params[owner].items()}
        extension = {"search.extension": params["search"]["extension"]}
        request = Request.of(
            merged | {"config_params": standing, "params": merged.get("params", {}) | extension}
        )
        plan = Plan.resolve(request.settings)
        plan = replace(plan, notes=(*plan.notes, *_differences(run, request)))
        changes = {
            "options": Request.of(merged).stored | ({"data": stored["data"]} if read else {}),
            "params": params,
        }
        return conduct(plan, request.roles, read or partial(_read, request.options), run, manner, changes)


def _read(options: Options, roles: Roles) -> Table:
    data, encoding = options.get("data"), options.get("encoding")
    if data is None:
        table = demo_table(roles)
    else:
        table = read_table(data, roles, encoding) if isinstance(data, Path) else table_from_frame(data, roles)
    return with_test(table, options["test"], encoding) if "test" in options else table


def _extended(run: Run, merged: Options, given: Options) -> tuple[Options, Options]:
    """The options and the parameters. The first budget stays, since the past was planned by it."""
    stored, params = run.record["options"], run.record["params"]
    old, new = params["search"]["extension"] or stored.get("budget"), given.get("budget")
    merged = merged | {"budget": stored.get("budget")}
    if new is None or new == old:
        return merged, params
    if new < (least := max(old or 1, run.journal.most_evaluations)):
        raise InputError(
            f"{run.folder} has a budget of {least:,} already, which can only grow. Raise --budget."
        )
    return merged | {"time": given.get("time")}, params | {"search": params["search"] | {"extension": new}}


def _require_unchanged(stored: Options, now: Options, folder: Path) -> None:
    for name in sorted((stored.keys() | now.keys()) - set(CHANGEABLE)):
        before, after = stored.get(name) or None, now.get(name) or None
        if name in ("plugin", "evaluator", "sampler"):
            before, after = (
                [short_name(each) for each in ([value] if isinstance(value, str) else value or [])]
                for value in (before, after)
            )
        if before != after:
            was = stored.get(name) or "the default"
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
