"""`fsframe search`."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context

from fsframe.cli import options
from fsframe.cli.config import Config


def search(
    context: Context,
    data: Annotated[
        Path | None, Argument(help="A CSV, TSV or LIBSVM file, plain or gzipped. Default: a demo.")
    ] = None,
    target: options.Target = None,
    positive: options.Positive = None,
    task: options.Task = "auto",
    exclude: options.Exclude = None,
    weights: options.Weights = None,
    groups: options.Groups = None,
    order_by: options.OrderBy = None,
    encoding: options.Encoding = None,
    algo: options.Algo = "clonal",
    budget: options.Budget = None,
    time: options.Time = None,
    min_features: options.MinFeatures = None,
    max_features: options.MaxFeatures = None,
    include: options.Include = None,
    guide: options.Guide = None,
    preset: options.Preset = None,
    evaluator: options.EvaluatorName = "rf_us",
    sampler: options.SamplerName = None,
    metric: options.MetricName = None,
    folds: options.Folds = 5,
    test: options.Test = None,
    validate: options.Validate = "auto",
    params: options.Set = None,
    plugin: options.Plugin = None,
    config: options.ConfigFile = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Find the columns worth keeping, and score them on rows that the search never saw."""
    # Imported here, so that --help stays instant.
    from fsframe.data.sources import demo_table, read_table
    from fsframe.data.table import Roles
    from fsframe.data.unseen import with_test_file
    from fsframe.registry.hooks import Plugin
    from fsframe.reports.progress import Progress
    from fsframe.reports.results import describe_study, describe_table
    from fsframe.reports.terminal import print_study, print_table
    from fsframe.reports.text import new_console
    from fsframe.runs.folder import new_run_folder, save_run
    from fsframe.studies.settings import Plan, Settings
    from fsframe.studies.study import Job

    tables = Config.of(context)
    settings = Settings(
        algo=algo,
        evaluator=evaluator,
        sampler=sampler,
        preset=preset,
        config_params=tables.params,
        params=options.parse_params(params) | ({"search.guide": guide} if guide else {}),
        plugins=tuple(plugin or ()),
        feature_groups=tables.feature_groups,
        metric=metric,
        folds=folds,
        validate=validate,
        test=test,
        budget=budget,
        seconds=options.parse_seconds(time),
        min_features=min_features,
        max_features=max_features,
        include=options.parse_names(include),
        seed=seed,
        jobs=jobs,
    )
    roles = Roles(target, positive, weights, groups, order_by, options.parse_names(exclude), task)
    roles.require_features(settings.include)
    name = data.name.partition(".")[0] if data else "demo"
    with options.stdout_kept_for(as_json), new_run_folder(out, name) as folder:
        plan = Plan.resolve(settings)
        roles = replace(roles, suited_task=plan.yardstick.suited_task)
        with Progress(new_console(stderr=True)) as progress:
            progress.announce("Reading")
            table = read_table(data, roles, encoding) if data else demo_table(roles)
            table = with_test_file(table, test, encoding) if test else table
        job = Job(table, plan)
        print_table(new_console(), describe_table(table, plan.notes))
        with Progress(new_console(stderr=True)) as progress:
            study = job.run([Plugin("progress", progress)], progress.announce)
        result = describe_study(study, folder)
        save_run(folder, study, {"data": data, "encoding": encoding, **asdict(roles)}, result)
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        print_study(new_console(), result)
