"""Go on with a stored run, whichever command began it."""

from pathlib import Path

from fsframe.commands import run_records
from fsframe.commands.runner import Display
from fsframe.commands.search import resume_search
from fsframe.config.options import Options
from fsframe.reports.results import Result
from fsframe.runs.folder import Run, read_record


def resume_run(folder: Path, given: Options, display: Display) -> Result:
    if (result := run_records.earlier_result(folder, given)) is not None:
        for table in result.get("datasets", [result]):
            display.show(table)
        return result
    command = read_record(folder)["command"]
    if command != "compare" and isinstance(given.get("data"), list) and len(given["data"]) == 1:
        given = given | {"data": given["data"][0]}
    if command == "search":
        return resume_search(folder, given, display).result
    # Optuna and SciPy's statistics are slow to import.
    if command == "tune":
        from fsframe.commands.tune import run_tuning as job
    else:
        from fsframe.commands.compare import run_comparison as job
    with Run.open(folder) as run:
        return job(run_records.merge_with_stored(run.record["options"], given, folder), display, run)
