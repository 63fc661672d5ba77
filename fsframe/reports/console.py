"""Print lines and tables to a terminal, with markup and control characters in the user's text disarmed."""

import unicodedata
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text


def new_console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_heading(console: Console, text: str) -> None:
    console.print()
    print_line(console, text, "bold")


def print_line(console: Console, text: str, style: str = "", unbroken: bool = False) -> None:
    # Every line of a log must stay in one piece.
    console.print(Text(printable(text), style), soft_wrap=unbroken or not console.is_terminal)


def print_warnings(console: Console, warnings: Iterable[str]) -> None:
    for warning in warnings:
        print_line(console, f"Warning: {warning}", "bold yellow")


def print_rows(
    console: Console, header: Sequence[str], rows: Iterable[Sequence[str | Text]], numbers: Iterable[int] = ()
) -> None:
    """An indented table. The columns at the positions in `numbers` stand to the right, and never wrap."""
    table = Table(box=None, pad_edge=False, header_style="dim", show_header=bool(header))
    for title in header:
        table.add_column(printable(title))
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    for position, column in enumerate(table.columns):
        column.overflow = "fold"
        if position in numbers:
            column.justify, column.no_wrap = "right", True
    console.print(Padding.indent(table, 2))


def printable(text: str) -> str:
    """The text with control characters spelled out, so that none can move the cursor or break a line."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if _is_control(char) else char for char in text)


def _is_control(char: str) -> bool:
    reverses_text = unicodedata.bidirectional(char) in ("LRO", "RLO", "LRE", "RLE", "LRI", "RLI", "FSI")
    return reverses_text or unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp")
