"""The settings and data fingerprints that a run stores, and their check when it is resumed."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fsframe.config.algorithm_choice import ParamValues
from fsframe.config.options import Options
from fsframe.config.plan import Plan
from fsframe.config.request import Request, as_plain, short_name, with_code_named_again
from fsframe.config.scoring import AUTO, DEFAULT_EVALUATORS
from fsframe.data.io.compression import STANDARD_INPUT, name_of
from fsframe.data.table import Table
from fsframe.errors import InputError, flag
from fsframe.reports.results import Result
from fsframe.runs.data_paths import SOURCES, located
from fsframe.runs.files import file_checksum
from fsframe.runs.folder import RESULT_FILE, Run, is_from_earlier_release, read_record, read_result, versions
from fsframe.runs.migration import as_format_1_read, has_new_positive, scores_as_stored
from fsframe.runs.model_files import is_model_whole

UNSPENT_STOPS = ("budget", "generations", "no_gain")  # The reasons to stop that an extension lifts.


def new_run(command: str, request: Request, data: object, stored: Options, params: ParamValues) -> Run:
    name = name_of(data) if isinstance(data, Path) else "demo" if data is None else "frame"
    name = name.replace(" ", "-").partition(".")[0]
    if command != "search":
        name += f"-{command}"
    record = {
        "command": command,
        "options": stored,
        "params": as_plain(params),
        "plugin_files": _plugin_files(request),
    }
    return Run.create(request.options.get("out"), name, record)


class SplitData(NamedTuple):
    """The data as a command has just read and split it."""

    tables: Sequence[Table]
    fingerprint: str
    fingerprint_of: Callable[[Sequence[Table]], str]  # For other tables, split in the same way.


def require_same_data(record: dict[str, Any], folder: Path, split_data: SplitData) -> None:
    tables, fingerprint, fingerprint_of = split_data
    if record.get("fingerprint", fingerprint) == fingerprint:
        return
    if record["format"] == 1:
        as_then = [old for table in tables if (old := as_format_1_read(record, table)) is not None]
        if len(as_then) < len(tables) or fingerprint_of(as_then) == record["fingerprint"]:
            return
    sources = [table.source for table in tables]
    if tables[0].test is not None:
        sources.append("the test file")
    raise InputError(
        f"{' or '.join(sources)} has changed since {folder} began, so its scores no longer hold. "
        f"Give the original with {flag('data')}, or start again."
    )


def begin(run: Run, split_data: SplitData, plan: Plan, **changes: object) -> list[str]:
    """Record the data once it is known to be the run's own. Returns any note on an earlier release's work."""
    record, tables, fingerprint = run.record, split_data.tables, split_data.fingerprint
    require_same_data(record, run.folder, split_data)
    is_same = record.get("fingerprint", fingerprint) == fingerprint
    if is_from_earlier_release(record):
        keeps_scores = is_same and all(scores_as_stored(record, table, plan) for table in tables)
        scores = (
            "Its stored scores still mean the same, and are reused."
            if keeps_scores
            else "The rows now read, split or score differently, so its stored scores are kept but not used."
        )
        if record["format"] == 1 and has_new_positive(tables[0]):
            scores += f' The positive class is now "{tables[0].data.classes[1]}".'
        began = f"This run began under fsframe {record['versions']['fsframe']}"
        run.upgrade(keeps_scores, f"{began}, and goes on under {versions()['fsframe']}. {scores}")
    run.update(**changes, fingerprint=fingerprint)
    return [run.record["upgrade_note"]] if "upgrade_note" in run.record else []


def earlier_result(folder: Path, given: Options) -> Result | None:
    """The result of a run that an earlier release finished, unless the options extend it."""
    record = read_record(folder)
    if not is_from_earlier_release(record) or not (folder / RESULT_FILE).exists():
        return None
    result, options = read_result(folder), record["options"]
    extension = record["params"]["search"]["extension"]
    lengths = {
        "budget": extension or options.get("budget"),
        "trials": options.get("trials"),
        "time": options.get("time"),
    }
    if any(given.get(name) not in (None, length) for name, length in lengths.items()):
        return None
    if result.get("model_stored") and not is_model_whole(folder):  # Resuming is the way to rebuild it.
        return None
    # An extension that was cut short leaves the first result in place.
    if extension and result["evaluations"] < extension and result["stopped"] in UNSPENT_STOPS:
        return None
    if len(result.get("trials", ())) < options.get("trials", 0):
        return None
    return result | {"run_dir": str(folder.resolve())}


def finished_search(folder: Path) -> Result:
    if (result := read_result(folder))["command"] != "search":
        raise InputError(f"{folder} is a run of `fsframe {result['command']}`. Give one of `fsframe search`.")
    return result


def merge_with_stored(stored: Options, given: Options, folder: Path) -> Options:
    """The stored options overridden by the given ones, with the data files found where they now lie."""
    for name in sorted(set(SOURCES) & stored.keys() - given.keys()):
        sources = stored[name] if isinstance(stored[name], list) else [stored[name]]
        if any(source.startswith("<") for source in sources):
            raise InputError(f"{folder} was started on data in memory. Pass that again, in Python.")
        if STANDARD_INPUT in sources:
            raise InputError(
                f"{folder} read standard input. Give those rows again, with --{name} - or a file."
            )
        stored = stored | {name: located(stored[name], folder)}
    return with_code_named_again(stored, given, folder)


def require_unchanged(stored: Options, now: Options, folder: Path, changeable: Collection[str]) -> None:
    def comparable(name: str, value: Any) -> object:
        if name == "evaluator" and value in (AUTO, DEFAULT_EVALUATORS["classification"]):
            return None  # A selector of 0.1.0 recorded its default by name.
        if name in ("plugin", "evaluator", "sampler") and value:
            return list(map(short_name, [value] if isinstance(value, str) else value))
        return None if value in ([], {}) else value

    for name in sorted((stored.keys() | now.keys()) - {*SOURCES, "jobs", *changeable}):
        if comparable(name, stored.get(name)) != comparable(name, now.get(name)):
            was = stored.get(name, "the default")
            raise InputError(
                f"{folder} was started with {was} as its {name}, which cannot change. Start again."
            )


def _plugin_files(request: Request) -> dict[str, str]:
    named: list[Any] = [*request.settings.plugins, request.settings.evaluator, request.settings.sampler]
    texts = [str(each) for each in named if isinstance(each, str | Path)]
    paths = [Path(re.sub(r"\.py:.*", ".py", text)) for text in texts]  # From file.py:Class too.
    return {path.name: file_checksum(path) for path in paths if path.suffix == ".py" and path.is_file()}


def version_notes(run: Run, request: Request) -> Iterator[str]:
    """A note on the libraries and plugin files that have changed since the run began, if any have."""
    then, now = run.record["versions"] | run.record["plugin_files"], versions() | _plugin_files(request)
    if is_from_earlier_release(run.record):  # That gets a note of its own.
        then = run.record["plugin_files"]
    if changed := [name for name in then if then[name] != now.get(name)]:
        yield f"Changed since the run began: {', '.join(changed)}. The scores stored before that are kept."
