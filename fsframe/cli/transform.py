"""`fsframe transform`."""

from fsframe.cli import options


def transform(
    run: options.RunFolder,
    data: options.NewData,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    out: options.OutFile = None,
    as_json: options.Json = False,
) -> None:
    """Copy the columns that a run chose, with every row."""
    # Imported here, so that --help stays instant.
    from fsframe.cli.tables import deliver
    from fsframe.commands.predict import require_free, transform_rows
    from fsframe.reports.predictions import print_kept

    require_free(out, run, data)
    deliver(transform_rows(run, data, options.parse_names(keep), encoding), out, as_json, print_kept)
