"""Start a comparison, or go on with a stored one."""

from collections.abc import Iterable
from dataclasses import replace

from fsframe.data.inputs import digest_of
from fsframe.data.sources import reads_text
from fsframe.errors import InputError
from fsframe.jobs import records, series
from fsframe.jobs.conduct import Manner
from fsframe.jobs.reporting import publish
from fsframe.reports.comparing import anytime_curves, attempts_table, describe_comparisons
from fsframe.reports.results import Result
from fsframe.reports.series import comparison_frame
from fsframe.runs.folder import REPEATS_FILE, SUMMARY_FILE, Run
from fsframe.runs.options import Options, as_plain
from fsframe.studies.comparison import Comparison
from fsframe.studies.contenders import BASELINE, USUAL, contenders, shared_plans
from fsframe.studies.lineup import Values
from fsframe.studies.settings import Plan

REPEATS = 10


def compare(options: Options, manner: Manner, run: Run | None = None) -> Result:
    given = options.get("data", [None])
    sources = list(map(series.as_source, given if isinstance(given, list | tuple) else [given]))
    listed = options.get("algo", USUAL)
    options = options | {"algo": ",".join(map(str, listed)) if isinstance(listed, list | tuple) else listed}
    repeats = series.checked_count(options.get("repeats"), "repeats", REPEATS)
    request = series.request_without(options, ("data", "repeats"), ("test", "validate", "time"), run)
    settings = replace(request.settings, reads_text=any(reads_text(each, request.roles) for each in sources))
    shared = shared_plans(settings)
    plans = contenders(settings.algo, shared)
    places = [as_plain(each) for each in sources if each is not None]
    if repeated := [each for each in places if places.count(each) > 1 and not each.startswith("<")]:
        raise InputError(f"{repeated[0]} is named twice, and would count as two data sets. Name it once.")
    stored = request.stored | {"repeats": repeats} | ({"data": places} if places else {})

    def work(sitting: series.Sitting) -> Result:
        requests = (replace(request, options=request.options | {"data": each}) for each in sources)
        comparisons = [Comparison(sitting.read(each, plans[BASELINE]), plans, repeats) for each in requests]
        names = _distinct([each.splits.table.source for each in comparisons])
        in_force = _params(
            plan.for_task(each.splits.data.task) for each in comparisons for plan in shared.values()
        )
        reading = records.Reading(
            [each.splits.table for each in comparisons],
            _fingerprint(comparisons),
            lambda tables: _fingerprint(Comparison(table, plans, repeats) for table in tables),
        )
        notes = sitting.begin(reading, plans[BASELINE], options=stored, params=as_plain(in_force))
        with sitting.progress:
            for number, each in enumerate(comparisons):
                each.run(sitting.bench.from_page(number * repeats))
        result = describe_comparisons(comparisons, names) | {"notes": notes} | sitting.footer
        frames = {SUMMARY_FILE: comparison_frame(result), REPEATS_FILE: attempts_table(comparisons, names)}
        publish(sitting.run, result, {"anytime": list(map(anytime_curves, comparisons))}, frames)
        return result

    if run is not None:
        records.require_unchanged(run.record["options"], stored, run.folder, ())
        return series.attend(run, manner, settings.jobs, work)
    with records.new_run("compare", request, sources[0], stored, _params(shared.values())) as run:
        return series.attend(run, manner, settings.jobs, work)


def _fingerprint(comparisons: Iterable[Comparison]) -> str:
    return digest_of(*(each.splits.fingerprint for each in comparisons))


def _params(plans: Iterable[Plan]) -> Values:
    return {owner: values for plan in plans for owner, values in plan.params.items()}


def _distinct(names: list[str]) -> list[str]:
    return [f"{name} ({number + 1})" if names.count(name) > 1 else name for number, name in enumerate(names)]
