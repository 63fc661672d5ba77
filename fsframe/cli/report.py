"""`fsframe report`."""

import json

from fsframe.cli import options


def report(run: options.RunFolder, as_json: options.Json = False) -> None:
    """Rebuild a finished run's HTML report."""
    # Imported here, so that --help stays instant.
    from fsframe.commands.report import write_report
    from fsframe.reports.text import printable
    from fsframe.runs.folder import REPORT_FILE

    write_report(run)
    path = str((run / REPORT_FILE).resolve())
    print(json.dumps({"report": path}) if as_json else f"Report: {printable(path)}")
