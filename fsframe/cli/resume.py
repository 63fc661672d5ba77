"""`fsframe resume`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from fsframe.cli import options


def resume(
    context: Context,
    run: options.RunFolder,
    budget: Annotated[
        int | None, Option(metavar="N", help="Extend each search to N evaluations in all.")
    ] = None,
    trials: Annotated[int | None, Option(metavar="N", help="Extend a tuning run to N trials in all.")] = None,
    time: Annotated[
        str | None, Option(metavar="90s", help="A new limit on all searching, with the past.")
    ] = None,
    data: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Where the data lies now, if it has moved.")
    ] = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="Where the test file lies now.")] = None,
    evaluator: Annotated[
        str | None, Option(metavar="NAME", help="The run's package.module:Class, again.")
    ] = None,
    sampler: Annotated[str | None, Option(metavar="NAME", help="The same for its sampler.")] = None,
    plugin: options.Plugin = None,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Go on with a run that was stopped or killed, or extend a finished one."""
    # Imported here, so that --help stays instant.
    from fsframe.cli.outcome import conclude
    from fsframe.commands.resume import resume_run

    given = {name: value for name, value in options.given(context).items() if name not in ("run", "json")}
    conclude(partial(resume_run, run, given), as_json)
