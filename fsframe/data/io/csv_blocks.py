"""Parse a large, regular file a block at a time, with its numbers going straight into one array.

polars does that in half of pandas' time. Whatever it refuses is left to pandas, which takes more forms.
"""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from fsframe.data.cells import MISSING
from fsframe.data.io.csv_layout import Layout

LEAST_BYTES = 2**26  # Below this, importing polars costs more than it saves.
THREADS = 2  # polars has its own. These only keep it fed.
BLOCK_BYTES = 2**24
COLUMN_BYTES = 2**15  # Of a block, for each column. Each costs some time, however few its rows.


def parse_in_blocks(path: Path, layout: Layout, numeric: Collection[int]) -> pd.DataFrame | None:
    """Columns by position, from UTF-8. Those not in `numeric` are text. None if the file is irregular."""
    positions = range(len(layout.names))
    if not (spans := _cut(path, layout.skipped, max(BLOCK_BYTES, COLUMN_BYTES * len(positions)))):
        return None
    with ThreadPoolExecutor(THREADS) as pool:
        counting = pool.map(partial(_count_lines, path), spans)
        import polars as pl  # Slow, so the lines are counted meanwhile.

        starts = np.cumsum([0, *counting]).tolist()
        numbers = np.empty((starts[-1], len(numeric)), order="F")
        parse = partial(
            pl.read_csv,
            has_header=False,
            separator=layout.delimiter,
            schema={str(n): pl.Float64 if n in numeric else pl.String for n in positions},
            null_values=list(MISSING),
            decimal_comma=layout.has_decimal_comma,
        )

        def store(span: tuple[int, int], first: int, end: int) -> pl.DataFrame:
            """Returns the columns of text."""
            cells = parse(block := _read(path, span))
            if len(cells) != end - first or (b'"' in block and f'{layout.delimiter} "'.encode() in block):
                raise pl.exceptions.ComputeError("a line is no row, or a space hides a quote")
            if layout.decimal == "," and b"." in block:
                raise pl.exceptions.ComputeError(
                    "polars would take a point between thousands for a decimal one"
                )
            for place, column in enumerate(cells.select(pl.col(pl.Float64))):
                numbers[first:end, place] = column.to_numpy()
            return cells.select(pl.col(pl.String))

        try:
            others = pl.concat(pool.map(store, spans, starts, starts[1:]))
        except pl.exceptions.PolarsError:
            return None
    texts = {}
    for column in others:
        levels = column.drop_nulls().unique()
        codes = column.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        texts[int(column.name)] = pd.Categorical.from_codes(codes, pd.Index(levels.to_list(), dtype=object))
    frame = pd.DataFrame(numbers, columns=sorted(numeric), copy=False)
    return pd.concat([frame, pd.DataFrame(texts, frame.index)], axis=1)[list(positions)]


def _cut(path: Path, skipped: int, size: int) -> list[tuple[int, int]]:
    """At the ends of lines. If one is inside quotes, its block has fewer rows than lines."""
    with path.open("rb") as file:
        above = b"".join(file.readline(size) for _ in range(skipped)).splitlines()
        if len(above) != skipped or any(line.count(b'"') % 2 for line in above):
            return []
        cuts, end = [file.tell()], path.stat().st_size
        while cuts[-1] < end:
            cuts.append(min(end, file.seek(cuts[-1] + size) + len(file.readline())))
    return list(pairwise(cuts))


def _read(path: Path, span: tuple[int, int]) -> bytes:
    with path.open("rb") as file:
        file.seek(span[0])
        return file.read(span[1] - span[0])


def _count_lines(path: Path, span: tuple[int, int]) -> int:
    cells = np.frombuffer(_read(path, span), np.uint8)[:-1]
    return 1 + sum(int(np.count_nonzero(part == ord("\n"))) for part in np.array_split(cells, 32))
