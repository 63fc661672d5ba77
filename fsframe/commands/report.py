"""Write a finished run's result and its page, and rebuild that page."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from fsframe.reports.results import Result
from fsframe.runs.files import damaged, read_json, write_text
from fsframe.runs.folder import (
    DETAILS_FILE,
    EXPLANATION_FILE,
    REPORT_FILE,
    RESULT_FILE,
    Run,
    read_record,
    read_result,
)


def publish(run: Run, result: Result, details: Result, tables: Mapping[str, pd.DataFrame]) -> None:
    run.save_result(result, details, tables)
    write_report(run.folder)


def write_report(folder: Path) -> Result:
    """Write the HTML report from the stored result, and return that. It reads no data and runs no plugin."""
    from jinja2 import TemplateError

    from fsframe.reports.html.page import render

    read_record(folder)
    result, details = read_result(folder), read_json(folder / DETAILS_FILE, "details")
    explanation = _explanation(folder, result)
    try:
        page = render(result, details, explanation)
    except (TemplateError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise damaged(folder / RESULT_FILE, f"it does not fit {DETAILS_FILE} ({error})") from error
    write_text(folder / REPORT_FILE, page)
    return result


def _explanation(folder: Path, result: Result) -> Result | None:
    """The stored explanation, unless the run has since been extended to another choice."""
    if not (folder / EXPLANATION_FILE).exists():
        return None
    explanation = read_json(folder / EXPLANATION_FILE, "explanation")
    return explanation if explanation.get("selected") == result.get("selected") else None
