"""Take another size from a finished search, as a run of its own, by replaying that search."""

from pathlib import Path

from fsframe.commands import run_records
from fsframe.commands.runner import Display
from fsframe.commands.search import go_on
from fsframe.config.options import Options
from fsframe.config.plan import SearchParams
from fsframe.errors import InputError, flag
from fsframe.params import checked_value, declarations
from fsframe.reports.results import Result
from fsframe.runs.folder import Run, is_from_earlier_release


def take_subset(folder: Path, options: Options, display: Display) -> Result:
    """`options` has a `size` or a `tolerance`, and may have `out` and whatever resuming takes."""
    given = {name: value for name, value in options.items() if value is not None}
    size, tolerance, out = (given.pop(name, None) for name in ("size", "tolerance", "out"))
    if (size is None) == (tolerance is None):
        raise InputError(f"give either {flag('size')} or {flag('tolerance')}.")
    choice = {"take": size, "tolerance": tolerance}
    option, name = ("tolerance", "tolerance") if size is None else ("size", "take")
    checked_value(flag(option), choice[name], declarations(SearchParams, "search")[name])
    with Run.open(folder) as source:
        run_records.finished_search(folder)
        if is_from_earlier_release(source.record):
            raise InputError(
                f"{folder} was searched by an earlier release, which this one cannot replay. "
                f"Search again with {flag('max_features')} or {flag('tolerance')}."
            )
        record = source.record
        stored = _with_choice(record["options"], choice)
        merged = run_records.merge_with_stored(stored, given, folder)
        params = record["params"] | {"search": record["params"]["search"] | choice}
        name = f"{folder.resolve().name}-taken"
        with Run.create(out and Path(out), name, record | {"options": stored, "params": params}) as run:
            run.journal.adopt(source.journal, record.get("superseded", 0))
            return go_on(run, merged, given, display).result


def _with_choice(options: Options, choice: Options) -> Options:
    """The options without an earlier size or tolerance, which would override the new one."""
    earlier = [f"search.{name}" for name in choice]
    params = {name: value for name, value in options.get("params", {}).items() if name not in earlier}
    return {name: value for name, value in options.items() if name not in choice} | {"params": params}
