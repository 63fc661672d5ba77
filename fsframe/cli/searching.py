"""`fsframe search`, `compare`, `tune` and `score`. Their options come from `fsframe.config.options`.

Each imports its work when it is called, so that --help stays instant.
"""

import json

from typer import Context

from fsframe.cli import options


@options.from_table
def search(context: Context, **_: object) -> None:
    """Find the columns worth keeping, and score them on rows that the search never saw."""
    from fsframe.cli.outcome import start
    from fsframe.commands.search import start_search

    start(context, lambda given, display: start_search(given, display).result)


@options.from_table
def compare(context: Context, **_: object) -> None:
    """Run strategies on the same splits and budget, and say which differences are real."""
    from fsframe.cli.outcome import start
    from fsframe.commands.compare import run_comparison

    start(context, run_comparison)


@options.from_table
def tune(context: Context, **_: object) -> None:
    """Tune the algorithm's, evaluator's and sampler's parameters with Optuna."""
    from fsframe.cli.outcome import start
    from fsframe.commands.tune import run_tuning

    start(context, run_tuning)


@options.from_table
def score(context: Context, **_: object) -> None:
    """Cross-validate one subset, or all columns."""
    from fsframe.commands.score import score_file
    from fsframe.reports.terminal import print_score, print_table
    from fsframe.reports.text import new_console

    given = options.given(context)
    with options.stdout_kept_for(as_json := given.pop("json", False)):
        result = score_file(given)
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        print_table(new_console(), result)
        print_score(new_console(), result)
