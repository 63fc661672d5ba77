"""Go on with a stored run, whichever command began it."""

from pathlib import Path

from fsframe.config.options import Options
from fsframe.jobs import records, searching
from fsframe.jobs.conduct import Manner
from fsframe.reports.results import Result
from fsframe.runs.folder import Run, read_record


def resume(folder: Path, given: Options, manner: Manner) -> Result:
    if (result := records.earlier_result(folder, given)) is not None:
        for table in result.get("datasets", [result]):
            manner.show(table)
        return result
    command = read_record(folder)["command"]
    if command != "compare" and isinstance(given.get("data"), list) and len(given["data"]) == 1:
        given = given | {"data": given["data"][0]}
    if command == "search":
        return searching.resume(folder, given, manner).result
    # Optuna and SciPy's statistics are slow to import.
    if command == "tune":
        from fsframe.jobs.tuning import tune as job
    else:
        from fsframe.jobs.comparing import compare as job
    with Run.open(folder) as run:
        return job(records.over_stored(run.record["options"], given, folder), manner, run)
