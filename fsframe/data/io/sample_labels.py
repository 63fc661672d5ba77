"""Read a matrix with features in rows, or with its labels in another file, as gene expression data comes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from fsframe.data.cells import NumberReading, spelling
from fsframe.data.io.compression import unpacked, unreadable
from fsframe.data.io.encodings import find_codec
from fsframe.data.io.formats import open_table
from fsframe.data.io.libsvm import LibsvmFile
from fsframe.data.io.table_file import SAMPLE, SparseFile, TableFile
from fsframe.data.labels import guess_target
from fsframe.errors import InputError, flag, listing, plural, require_columns

LABEL = "label"


@contextmanager
def open_samples(
    path: Path,
    encoding: str | None,
    named: Sequence[str],
    needed: Sequence[str] = (),
    documents: Collection[str] = (),
    target: str | None = None,
    labels: Path | None = None,
) -> Iterator[TableFile | LibsvmFile]:
    """As `open_table`, with a row for each sample however the file lies, and with any `labels` joined."""
    with open_table(path, encoding, () if labels else named, needed, documents, target) as file:
        if labels is not None:
            if isinstance(file, LibsvmFile | SparseFile):
                raise InputError(
                    f"{file.name} is sparse, and must hold its own labels. Drop {flag('labels')}."
                )
            yield _with_labels(file, _read_labels(labels, encoding, named), named, target)
        elif isinstance(file, LibsvmFile | SparseFile) or not _names_rows(
            file, needed or [*filter(None, [target])]
        ):
            yield file
        else:
            yield _transposed(file, _all_cells(file))


def _names_rows(file: TableFile, wanted: Sequence[str]) -> bool:
    """Whether the wanted columns are not in the header, but in the first column."""
    if not wanted or not set(wanted).isdisjoint(file.names):
        return False
    names = _row_names(_all_cells(file))[0]
    return set(wanted) <= set(names) and not any(f"{name} (2)" in names for name in wanted[:1])


def _all_cells(file: TableFile) -> pd.DataFrame:
    return file.read([file.names[0], *(name for name in file.columns if name != file.names[0])])


def _row_names(cells: pd.DataFrame) -> tuple[list[str], bool]:
    """A name for each row, and whether the first column gave them. Repeats are numbered: TP53 (2)."""
    first = cells.iloc[:, 0]
    is_named = not re.fullmatch(r"column_\d+", str(first.name)) or first.dtype.kind == "O"
    if not is_named or first.dtype.kind == "f":
        return [f"row_{number}" for number in range(1, len(cells) + 1)], False
    seen: Counter[str] = Counter()
    names = []
    for name in first.astype(object).fillna("unnamed").map(spelling):
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names, True


def _sample_columns(cells: pd.DataFrame, decimal: str | None) -> list[str]:
    """The columns that hold measurements, and do not name or describe each feature."""
    values = cells.iloc[:, int(_row_names(cells)[1]) :]
    values = values.loc[:, values.notna().any()]
    return [
        str(name) for name, own in values.items() if own.dtype.kind != "O" or _is_mostly_numbers(own, decimal)
    ]


def _is_mostly_numbers(cells: "pd.Series[str]", decimal: str | None) -> bool:
    return bool(NumberReading(cells, decimal).share_of_numbers > 0.5)


def _transposed(file: TableFile, cells: pd.DataFrame) -> TableFile:
    samples = _sample_columns(cells, file.decimal)
    frame = pd.DataFrame(cells[samples].to_numpy().T, columns=_row_names(cells)[0])
    note = (
        f"The features are the rows of {file.name}, and its {plural(len(samples), 'column')} are the samples."
    )
    frame = pd.concat([pd.DataFrame({SAMPLE: samples}), frame.infer_objects()], axis=1)
    return TableFile.of(file.name, frame, notes=[note], decimal=file.decimal)


def _read_labels(path: Path, encoding: str | None, named: Sequence[str]) -> TableFile:
    with unpacked(path) as plain:
        try:
            lines = (
                plain.read_text(find_codec(plain, encoding), "replace").lstrip("\ufeff").strip().splitlines()
            )
        except OSError as error:
            raise unreadable(path, error) from error
    is_cls = len(lines) == 3 and lines[1].startswith("#")  # GSEA's: counts, class names, and then the labels.
    if is_cls or (len(lines) == 1 and lines[0].replace("\t", " ").isprintable()):
        cells, names = re.split(r"[\s,;]+", lines[-1].strip()), lines[1].lstrip("#").split() if is_cls else []
        if all(map(str.isdecimal, cells)) and names:  # They count the names from 0, or else from 1.
            first = int(max(map(int, cells)) == len(names))
            by_number = {str(number): name for number, name in enumerate(names, start=first)}
            cells = [by_number.get(cell, cell) for cell in cells]
        return TableFile(path.name, pd.DataFrame({LABEL: cells}, dtype=object), has_header=False)
    with open_table(path, encoding, named) as file:
        if isinstance(file, LibsvmFile):
            raise InputError(f"{file.name} must be a table of samples and their labels.")
        text = [name for name in file.names if name]
        frame = file.read(list(dict.fromkeys([file.names[0], *file.columns])), text)
    if not file.has_header and "".join(lines).replace(" ", "").isalpha() and len(set(lines)) < len(lines):
        frame = pd.DataFrame({LABEL: [line.strip() for line in lines if line]})  # Labels of several words.
    elif not file.has_header:
        frame = frame.rename(columns={frame.columns[-1]: LABEL})
    return TableFile(file.name, frame, has_header=file.has_header)


def _with_labels(file: TableFile, labels: TableFile, named: Sequence[str], target: str | None) -> TableFile:
    """The matrix with a row for each sample, and its labels: matched by name, or else by their order."""
    cells, given = _all_cells(file), labels.frame
    keys = {key: pd.Index(_bare(given[key])) for key in given.columns if len(given.columns) > 1}
    keys = {key: names for key, names in keys.items() if names.is_unique}
    if not file.has_header and any(_share_known(cells.iloc[0, 1:], names) == 1 for names in keys.values()):
        header = ["", *map(spelling, cells.iloc[0, 1:])]  # Numbered samples, whose header looked like data.
        cells = cells.iloc[1:].set_axis(header, axis=1).astype({"": object})
    in_columns = _sample_columns(cells, file.decimal)
    in_rows = list(cells.iloc[:, 0].astype(object).map(spelling))
    matches = [
        (_share_known(samples, names), key, samples)
        for key, names in keys.items()
        for samples in (in_columns, in_rows)
    ]
    share, key, samples = max(matches, key=lambda match: match[0], default=(0, "", []))
    if share > 0.5:
        rows = keys[key].get_indexer(pd.Index(_bare(samples)))
        if (rows < 0).any():
            unknown = listing(np.array(samples)[rows < 0], 3)
            raise InputError(f"{labels.name} has no label for {unknown}. Add them, or remove those samples.")
        table = _transposed(file, cells) if samples is in_columns else _by_row(file, cells.iloc[:, 1:])
        return _joined(table, labels.name, given.iloc[rows].drop(columns=key), named, target)
    if len(given.columns) > 1 and file.has_header and given.iloc[:, 0].is_unique:
        raise InputError(
            f"no column of {labels.name} names the samples of {file.name}, such as {listing(in_columns[:3])}."
        )
    if len(given.columns) == 1 and labels.has_header and len(given) + 1 in (len(in_columns), len(cells)):
        given = pd.DataFrame({LABEL: [given.columns[0], *given.iloc[:, 0]]})  # The first label is no header.
    if (len(given) == len(in_columns)) == (len(given) == len(cells)):
        raise InputError(
            f"{labels.name} has {plural(len(given), 'label')}, and {file.name} has {len(cells):,} rows and "
            f"{len(in_columns):,} columns. Give each label beside its sample's name."
        )
    table = _by_row(file, cells) if len(given) == len(cells) else _transposed(file, cells)
    table.notes.append(f"The labels in {labels.name} have no sample names, so they go by their order.")
    return _joined(table, labels.name, given, named, target)


def _share_known(samples: Iterable[object], known: "pd.Index[str]") -> float:
    """The share of the samples that are different names in `known`."""
    names = _bare(samples)
    return len(set(names).intersection(known)) / max(1, len(names))


def _bare(names: Iterable[object]) -> list[str]:
    """Sample names in a form that survives R, which turns 1-A into X1.A, and spreadsheets' 7 for 007."""
    return [re.sub(r"^X?0*(?=\d)", "", re.sub(r"\W", ".", spelling(name))) for name in names]


def _by_row(file: TableFile, cells: pd.DataFrame) -> TableFile:
    return TableFile(file.name, cells, file.notes, decimal=file.decimal)


def _joined(
    table: TableFile, source: str, labels: pd.DataFrame, named: Sequence[str], target: str | None
) -> TableFile:
    """Adds the target to the table, and columns that an option names. Others often give the target away."""
    require_columns(filter(None, [target]), labels.columns, source)
    table.target = target or guess_target([name for name in labels.columns if name not in named] or [LABEL])
    joining = [name for name in labels.columns if name == table.target or name in named]
    if clashing := [name for name in joining if name in table.names]:
        raise InputError(f'both {table.name} and {source} have "{clashing[0]}". Rename one.')
    table.frame = pd.concat([table.frame, labels[joining].set_axis(table.frame.index)], axis=1)
    return table
