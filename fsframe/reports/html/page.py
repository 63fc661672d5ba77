"""Fill in a run's template. Everything that comes from the run is escaped."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fsframe.errors import listing, plural
from fsframe.reports import explanation_text, tables, terminal
from fsframe.reports.console import printable
from fsframe.reports.html import plots
from fsframe.reports.html.charts import Axis
from fsframe.reports.results import Result
from fsframe.validation.verdict import decimals

TEMPLATES = {"search": "search.html", "compare": "comparison.html", "tune": "tuning.html"}

_environment = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: printable(value) if type(value) is str else value,
)
_environment.filters.update(
    number=tables.number, span=tables.span, setting=tables.setting, plural=plural, listing=listing
)
_environment.globals.update(
    plots=plots,
    Axis=Axis,
    decimals=decimals,
    ranked=tables.ranked,
    terminal=terminal,
    explaining=explanation_text,
    zip=zip,
    loss_places=tables.loss_places,
)


def render(result: Result, details: Result, explanation: Result | None = None) -> str:
    template = _environment.get_template(TEMPLATES[result["command"]])
    return template.render(result=result, details=details, explanation=explanation)
