"""What every command writes down about a run, and holds it to when it is resumed."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from fsframe.data.unpacking import STANDARD_INPUT, name_of
from fsframe.errors import InputError
from fsframe.runs.files import file_checksum
from fsframe.runs.folder import Run, versions
from fsframe.runs.options import Options, Request, as_plain, short_name, with_code_named_again
from fsframe.studies.lineup import Values


def new_run(command: str, request: Request, data: object, stored: Options, params: Values) -> Run:
    name = name_of(data) if isinstance(data, Path) else "demo" if data is None else "frame"
    name = name.replace(" ", "-").partition(".")[0] + f"-{command}" * (command != "search")
    record = {
        "command": command,
        "options": stored,
        "params": as_plain(params),
        "plugin_files": _plugin_files(request),
    }
    return Run.create(request.options.get("out"), name, record)


def require_same_data(run: Run, fingerprint: str, source: str) -> None:
    if run.record.get("fingerprint", fingerprint) != fingerprint:
        raise InputError(
            f"{source} has changed since {run.folder} began, so its scores no longer hold. "
            "Give the original with --data, or start again."
        )


def over_stored(stored: Options, given: Options, folder: Path) -> Options:
    for name in sorted({"data", "test"} & stored.keys() - given.keys()):
        sources = stored[name] if isinstance(stored[name], list) else [stored[name]]
        if any(source.startswith("<") for source in sources):
            raise InputError(f"{folder} was started on data in memory. Pass that again, in Python.")
        if STANDARD_INPUT in sources:
            raise InputError(
                f"{folder} read standard input. Give those rows again, with --{name} - or a file."
            )
    return with_code_named_again(stored, given, folder)


def require_unchanged(stored: Options, now: Options, folder: Path, changeable: Collection[str]) -> None:
    def comparable(name: str, value: Any) -> object:
        if name in ("plugin", "evaluator", "sampler") and value:
            return list(map(short_name, [value] if isinstance(value, str) else value))
        return None if value in ([], {}) else value

    for name in sorted((stored.keys() | now.keys()) - {"data", "test", "jobs", *changeable}):
        if comparable(name, stored.get(name)) != comparable(name, now.get(name)):
            was = stored.get(name, "the default")
            raise InputError(
                f"{folder} was started with {was} as its {name}, which cannot change. Start again."
            )


def _plugin_files(request: Request) -> dict[str, str]:
    named: list[Any] = [*request.settings.plugins, request.settings.evaluator, request.settings.sampler]
    paths = [
        Path(str(each).partition(".py:")[0] + ".py" * (".py:" in str(each)))
        for each in named
        if isinstance(each, str | Path)
    ]
    return {path.name: file_checksum(path) for path in paths if path.suffix == ".py" and path.is_file()}


def differences(run: Run, request: Request) -> Iterator[str]:
    then, now = run.record["versions"] | run.record["plugin_files"], versions() | _plugin_files(request)
    if changed := [name for name in then if then[name] != now.get(name)]:
        yield f"Changed since the run began: {', '.join(changed)}. The scores stored before that are kept."
