"""Start a comparison, or go on with a stored one."""

from collections.abc import Iterable
from dataclasses import replace

from fsframe.commands import multi_search, run_records
from fsframe.commands.report import publish
from fsframe.commands.runner import Display, Runner
from fsframe.config.algorithm_choice import ParamValues
from fsframe.config.options import Options, default_of
from fsframe.config.plan import Plan
from fsframe.config.request import as_plain
from fsframe.data.model_inputs import digest_of
from fsframe.errors import InputError
from fsframe.reports.comparison import anytime_curves, attempts_table, describe_comparisons
from fsframe.reports.results import Result
from fsframe.reports.tables import comparison_frame
from fsframe.runs.folder import REPEATS_FILE, SUMMARY_FILE, Run
from fsframe.studies.compare import Comparison
from fsframe.studies.strategies import BASELINE, DEFAULT_STRATEGIES, shared_plans, strategy_plans


def run_comparison(options: Options, display: Display, run: Run | None = None) -> Result:
    listed, data = options.get("algo", DEFAULT_STRATEGIES), options.get("data", [])
    completed = {
        "algo": ",".join(map(str, listed)) if isinstance(listed, list | tuple) else listed,
        "data": (data if isinstance(data, list | tuple) else [data]) or None,
        "repeats": options.get("repeats", default_of("repeats", "compare")),
    }
    request = multi_search.request_of(options | completed, "compare", run)
    sources, repeats, stored = request.options.get("data", [None]), request.options["repeats"], request.stored
    shared = shared_plans(request.settings)
    plans = strategy_plans(request.settings.algo, shared)
    places = stored.get("data", [])
    if repeated := [each for each in places if places.count(each) > 1 and not each.startswith("<")]:
        raise InputError(f"{repeated[0]} is named twice, and would count as two data sets. Name it once.")

    def work(run: Run, runner: Runner) -> Result:
        requests = (replace(request, options=request.options | {"data": each}) for each in sources)
        comparisons = [
            Comparison(multi_search.read(each, plans[BASELINE], run, runner, display), plans, repeats)
            for each in requests
        ]
        names = _distinct([each.splits.table.source for each in comparisons])
        in_force = _params(
            plan.for_task(each.splits.data.task) for each in comparisons for plan in shared.values()
        )
        split_data = run_records.SplitData(
            [each.splits.table for each in comparisons],
            _fingerprint(comparisons),
            lambda tables: _fingerprint(Comparison(table, plans, repeats) for table in tables),
        )
        notes = run_records.begin(run, split_data, plans[BASELINE], options=stored, params=as_plain(in_force))
        display.show_notes(notes)
        with runner.searching() as context:
            for number, each in enumerate(comparisons):
                each.run(context.numbered_from(number * repeats))
        result = describe_comparisons(comparisons, names)
        result.update(notes=notes, seconds=runner.seconds, run_dir=str(run.folder.resolve()))
        frames = {SUMMARY_FILE: comparison_frame(result), REPEATS_FILE: attempts_table(comparisons, names)}
        publish(run, result, {"anytime": list(map(anytime_curves, comparisons))}, frames)
        return result

    if run is None:
        with run_records.new_run("compare", request, sources[0], stored, _params(shared.values())) as run:
            return multi_search.execute(work, run, request, display)
    run_records.require_unchanged(run.record["options"], stored, run.folder, ())
    return multi_search.execute(work, run, request, display)


def _fingerprint(comparisons: Iterable[Comparison]) -> str:
    return digest_of(*(each.splits.fingerprint for each in comparisons))


def _params(plans: Iterable[Plan]) -> ParamValues:
    return {owner: values for plan in plans for owner, values in plan.params.items()}


def _distinct(names: list[str]) -> list[str]:
    return [f"{name} ({number + 1})" if names.count(name) > 1 else name for number, name in enumerate(names)]
