"""Hand over a table and its summary, so that standard output holds only one of them."""

import json
from collections.abc import Callable
from pathlib import Path

from rich.console import Console

from fsframe.commands.predict import Applied, write_table
from fsframe.reports.results import Result
from fsframe.reports.text import new_console, print_line


def deliver(
    applied: Applied, out: Path | None, as_json: bool, summarise: Callable[[Console, Result], None]
) -> None:
    if out is not None or not as_json:
        write_table(applied, out)
    if as_json:
        place = {"out": str(out.resolve())} if out else {"rows": applied.frame.to_dict("list")}
        print(json.dumps(applied.result | place, indent=2))
        return
    summarise(console := new_console(stderr=out is None), applied.result)
    if out is not None:
        print_line(console, f"Saved in {out}", unbroken=True)
