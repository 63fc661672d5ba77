"""`fsframe predict`."""

from typing import Annotated

from typer import Option

from fsframe.cli import options


def predict(
    run: options.RunFolder,
    data: options.NewData,
    threshold: Annotated[
        float | None, Option(metavar="P", help="Call a row positive above this. Default: the run's choice.")
    ] = None,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    plugin: options.Plugin = None,
    trust: Annotated[
        list[str] | None, Option(metavar="TYPES", help="Types that another library's model may hold.")
    ] = None,
    jobs: options.Jobs = -1,
    out: options.OutFile = None,
    as_json: options.Json = False,
) -> None:
    """Label new rows with a run's final model, and score them if their labels are there."""
    # Imported here, so that --help stays instant.
    from fsframe.cli.tables import deliver
    from fsframe.commands.predict import predict_rows, require_free
    from fsframe.reports.predictions import print_predictions

    require_free(out, run, data)
    kept, trusted = options.parse_names(keep), options.parse_names(trust)
    with options.stdout_kept_for(True):
        applied = predict_rows(run, data, threshold, kept, encoding, plugin or (), trusted, jobs)
    deliver(applied, out, as_json, print_predictions)
