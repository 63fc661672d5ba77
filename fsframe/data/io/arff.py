"""Parse Weka's ARFF files, and KEEL's, which add ranges, @inputs and @outputs."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.cells import to_floats
from fsframe.data.io.compression import unreadable
from fsframe.data.io.table_file import MOST_PARSED_CELLS, WEIGHT, SparseFile, TableFile, require_few
from fsframe.data.schema import require_distinct
from fsframe.data.sparse import as_columns
from fsframe.errors import InputError, listing, plural, require_columns

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+" """.strip()
TOKEN = re.compile(rf"{QUOTED}|%.*|[{{}},]|[^\s,{{}}%]+")  # Spaces separate values, as commas do.
ATTRIBUTE = re.compile(rf"\s*({QUOTED}|[^\s{{]+)\s*(\{{|[a-zA-Z]+)(.*)")
NEEDS_TOKENS = re.compile("['\"{%]")
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
MISSING = ["?", "<null>", ""]
KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "string", "date": "date"}
# From Java's SimpleDateFormat to strptime. A run of a letter that is not listed goes by the letter.
DATE_FIELDS = {
    "yy": "%y",
    "MMM": "%b",
    "MMMM": "%B",
    "EEEE": "%A",
    "y": "%Y",
    "M": "%m",
    "d": "%d",
    "D": "%j",
}
DATE_FIELDS |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "E": "%a"}
DATE_FIELDS |= {"Z": "%z", "X": "%z", "z": "%Z"}
BLOCK_CELLS = 2**20

Line = tuple[int, str]  # With its number.


class Attribute(NamedTuple):
    name: str
    kind: str  # numeric, nominal, string or date.
    details: list[str]  # A nominal attribute's levels, or a date's format.


class Malformed(Exception):
    """Holds a line's number, and what is wrong with it."""


def looks_like_arff(lines: list[str]) -> bool:
    first = next((line.strip() for line in lines if line.strip() and not line.lstrip().startswith("%")), "")
    return bool(re.match(r"(?i)@(relation|attribute)\s", first))


def read_arff(path: Path, codec: str) -> TableFile:
    try:
        text = path.read_text(codec).lstrip("\ufeff")
    except (OSError, UnicodeError) as error:
        raise unreadable(path, error) from error
    stripped = enumerate(map(str.strip, text.split("\n")), start=1)
    lines = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    try:
        attributes, inputs, outputs = _read_header(lines)
        names, rows = [attribute.name for attribute in attributes], list(lines)
        require_distinct(names, path.name)
        require_columns([*inputs, *outputs], names, path.name)
        is_sparse = bool(rows) and all(line.startswith("{") for _, line in rows)
        file = (_read_sparse if is_sparse else _read_dense)(path.name, attributes, rows)
    except Malformed as error:
        raise InputError("{} cannot be read: line {} {}.".format(path.name, *error.args)) from None
    if inputs and outputs and not is_sparse:
        file.frame = file.frame.drop(columns=list(set(names) - {*inputs, *outputs}))
    if len(outputs) > 1:
        file.notes.append(
            f"The file declares several outputs, {listing(outputs)}. Exclude all but the target."
        )
    file.target = outputs[-1] if outputs else None
    return file


def _read_header(lines: Iterator[Line]) -> tuple[list[Attribute], list[str], list[str]]:
    """The attributes, and the names of any inputs and outputs."""
    attributes: list[Attribute] = []
    roles: dict[str, list[str]] = {"@input": [], "@output": []}
    number = 1
    for number, line in lines:
        keyword = re.split(r"[\s%]", line, maxsplit=1)[0].lower()
        rest = line[len(keyword) :]
        if keyword == "@data" and attributes:
            return attributes, roles["@input"], roles["@output"]
        if keyword == "@attribute":
            attributes.append(_attribute(number, rest))
        elif keyword.removesuffix("s") in roles:
            roles[keyword.removesuffix("s")] += map(_unquoted, _listed(_tokens(rest)))
        elif keyword != "@relation":
            raise Malformed(number, f'has "{line[:40]}" where an @attribute should be')
    raise Malformed(number, "ends the file before @data")


def _attribute(number: int, declaration: str) -> Attribute:
    if (parts := ATTRIBUTE.match(declaration)) is None:
        raise Malformed(number, "must give an attribute's name and type")
    name, kind, rest = _unquoted(parts[1]), parts[2].lower(), _tokens(parts[3])
    if kind == "{":
        if "}" not in rest:
            raise Malformed(number, "has a list of values that is never closed")
        levels = map(_unquoted, _listed(rest[: rest.index("}")]))
        return Attribute(name, "nominal", list(dict.fromkeys(levels)))
    if kind not in KINDS:
        raise Malformed(
            number, f'gives "{name}" the type {kind}, not numeric, string, date or a list of values'
        )
    return Attribute(name, KINDS[kind], [" ".join(map(_unquoted, rest))] if kind == "date" and rest else [])


def _tokens(line: str) -> list[str]:
    tokens = TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _between_commas(tokens: list[str]) -> list[str]:
    """The tokens between each two commas as one value, since KEEL does not quote one with a space."""
    cells: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            cells.append([])
        else:
            cells[-1].append(token)
    return list(map(" ".join, cells))


def _listed(tokens: list[str]) -> list[str]:
    return list(filter(None, _between_commas(tokens))) if "," in tokens else tokens


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escaped: ESCAPES.get(escaped[1], escaped[1]), token[1:-1])


def _weighted(line: str) -> tuple[list[str], str]:
    """A row's tokens, and the weight that may follow them, as in `, {5}`."""
    tokens = _tokens(line)
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        return tokens[:-3], tokens[-2]
    return tokens, "1"


def _dense_cells(number: int, line: str, attributes: list[Attribute]) -> list[str]:
    """A row's cells: one for each attribute, and then the weight."""
    width = len(attributes)
    if not NEEDS_TOKENS.search(line) and len(cells := line.replace(",", " ").split()) == width:
        return [*cells, "1"]
    tokens, weight = _weighted(line)
    if tokens[:1] == ["{"]:
        cells = list(map(_omitted, attributes))
        for column, cell in zip(*_sparse_cells(number, tokens, width), strict=True):
            cells[column] = cell
    elif len(cells := [token for token in tokens if token != ","]) != width:
        cells = _between_commas(tokens)
        cells = cells[:width] if not any(cells[width:]) else cells
    if len(cells) != width:
        raise Malformed(number, f"has {plural(len(cells), 'value')} for {plural(width, 'attribute')}")
    return [*cells, weight]


def _sparse_cells(number: int, tokens: list[str], width: int) -> tuple[list[int], list[str]]:
    """The columns that the row lists, and their values."""
    tokens = [token for token in tokens if token != ","]
    indices, cells = tokens[1:-1:2], tokens[2:-1:2]
    if tokens[-1] != "}" or len(indices) != len(cells) or not all(map(str.isdecimal, indices)):
        raise Malformed(number, "must hold pairs of an index and a value, as in {0 5, 3 yes}")
    columns = [int(index[:20]) for index in indices]
    if max(columns, default=0) >= width or len(set(columns)) < len(columns):
        raise Malformed(number, f"has an index twice, or one that is not below {width}")
    return columns, cells


def _omitted(attribute: Attribute) -> str:
    """What a sparse row means by leaving the attribute out."""
    if attribute.kind == "nominal" and attribute.details:
        return "'{}'".format(attribute.details[0].replace("\\", "\\\\"))
    return "0" if attribute.kind == "numeric" else "?"


def _read_dense(source: str, attributes: list[Attribute], rows: list[Line]) -> TableFile:
    require_few(source, len(rows), len(attributes), MOST_PARSED_CELLS)
    columns = [*attributes, Attribute(WEIGHT, "numeric", [])]
    is_numeric = np.array([column.kind == "numeric" for column in columns])
    lines, step = [number for number, _ in rows], 1 + BLOCK_CELLS // len(columns)
    numbers, others = (
        np.empty((len(rows), is_numeric.sum())),
        np.empty((len(rows), (~is_numeric).sum()), object),
    )
    for start in range(0, len(rows), step):  # As text, all the numbers at once would take ten times the room.
        block = slice(start, start + step)
        cells = np.array([_dense_cells(*row, attributes) for row in rows[block]], object)
        numbers[block] = _numbers(cells[:, is_numeric], lines[block])
        others[block] = cells[:, ~is_numeric]
    frame = pd.DataFrame(numbers, columns=[column.name for column in columns if column.kind == "numeric"])
    declared = [column for column in columns if column.kind != "numeric"]
    typed = {
        column.name: _typed(column, cells, lines) for column, cells in zip(declared, others.T, strict=True)
    }
    used = columns if (frame[WEIGHT] != 1).any() else attributes
    return TableFile.of(source, pd.concat([frame, pd.DataFrame(typed)], axis=1)[[each.name for each in used]])


def _read_sparse(source: str, attributes: list[Attribute], rows: list[Line]) -> SparseFile:
    from scipy.sparse import csc_array  # Slow to import.

    # Weka writes a word's presence as a nominal column of 0 and 1, which is a number too.
    is_numeric = np.array([each.kind == "numeric" or each.details == ["0", "1"] for each in attributes])
    require_few(source, len(rows), int((~is_numeric).sum()), MOST_PARSED_CELLS)
    listed, weights, lines = [], [], np.array([number for number, _ in rows])
    for number, line in rows:
        tokens, weight = _weighted(line)
        listed.append(_sparse_cells(number, tokens, len(attributes)))
        weights.append(weight)
    owners = np.arange(len(rows)).repeat([len(columns) for columns, _ in listed])
    columns = np.fromiter(chain.from_iterable(columns for columns, _ in listed), np.intp)
    cells, stored = np.array([cell for _, own in listed for cell in own], object), is_numeric[columns]

    declared = np.flatnonzero(~is_numeric)
    others = np.tile(np.array([_omitted(attributes[n]) for n in declared], object), (len(rows), 1))
    others[owners[~stored], np.searchsorted(declared, columns[~stored])] = cells[~stored]
    typed = {
        attributes[n].name: _typed(attributes[n], own, lines)
        for n, own in zip(declared, others.T, strict=True)
    }
    names = [attribute.name for attribute in attributes]
    if (parsed := _numbers(np.array(weights, object), lines)).min() != 1 or parsed.max() != 1:
        typed[WEIGHT], names = parsed, [*names, WEIGHT]
    parts = _numbers(cells[stored], lines[owners[stored]]), (owners[stored], columns[stored])
    values = as_columns(csc_array(parts, shape=(len(rows), len(names))), source, allows_missing=True)
    return SparseFile.of(source, pd.DataFrame(typed, range(len(rows))), all_names=names, values=values)


def _numbers(cells: Array, lines: Sequence[int] | Array) -> Array:
    """The cells as floats. `lines` holds each row's line number, for an error."""
    try:
        return np.where(cells == "?", np.nan, cells).astype(np.float64)
    except ValueError:
        texts = pd.Series(list(map(_unquoted, cells.ravel())), dtype=object)
    numbers = to_floats(texts)
    if (is_word := np.isnan(numbers) & ~texts.str.lower().isin([*MISSING, "nan"])).any():
        line = lines[int(is_word.argmax()) * len(cells) // cells.size]
        raise Malformed(line, f'has "{texts[is_word.argmax()]}" where a number should be')
    return numbers.reshape(cells.shape)


def _typed(attribute: Attribute, cells: Array, lines: Sequence[int] | Array) -> Any:
    """A column that is not numeric. A date without a format stays text, which the usual rules read."""
    codes, tokens = pd.factorize(cells)
    name, kind, details = attribute
    levels = {level: number for number, level in enumerate(details)}
    values: list[Any] = []
    for code, token in enumerate(tokens):
        value: Any = _unquoted(token)
        try:
            if token in MISSING:
                value = -1 if kind == "nominal" else None
            elif kind == "nominal":
                value = levels[value]
            elif details:
                value = _parse_date(value, details[0])
        except (KeyError, ValueError, OverflowError, re.error):
            declared = f"one of {listing(details)}" if kind == "nominal" else f"a date as {details[0]}"
            line = lines[int((codes == code).argmax())]
            raise Malformed(
                line, f'has "{_unquoted(token)}" for "{name}", which must be {declared}'
            ) from None
        values.append(value)
    if kind == "nominal":
        return pd.Categorical.from_codes(np.array(values, int)[codes], pd.Index(details, dtype=object))
    return np.array(values, "M8[us]" if details else object)[codes]


def _parse_date(text: str, java_format: str) -> datetime:
    def translated(part: re.Match[str]) -> str:
        if part[1]:
            return DATE_FIELDS.get(part[0]) or DATE_FIELDS[part[1]]
        return part[0].strip("'").replace("%", "%%")

    time = datetime.strptime(text, re.sub(r"([a-zA-Z])\1*|'[^']*'|%", translated, java_format))
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
