"""Open a table of any format, which its file's name tells."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fsframe.data.io import excel
from fsframe.data.io.arff_file import read_arff
from fsframe.data.io.compression import inner_suffix, scratch_file, unpacked
from fsframe.data.io.csv_file import DelimitedFile, open_delimited
from fsframe.data.io.folder import read_folder
from fsframe.data.io.parquet import TypedFile, read_parquet
from fsframe.errors import InputError


@contextmanager
def open_table(
    path: Path,
    encoding: str | None,
    named: Collection[str],
    needed: Sequence[str] = (),
    documents: Collection[str] = (),
) -> Iterator[DelimitedFile | TypedFile]:
    """`named` holds the columns that the user named, and `needed` those that a finished run reads."""
    if path.is_dir():
        yield read_folder(path, encoding, needs_classes=not needed)
        return
    path, sheet = excel.split_sheet(path)
    suffix = inner_suffix(path)
    if suffix in (".tar", ".tgz"):
        raise InputError(f"{path.name} is an archive. Unpack it, and name the folder.")
    with unpacked(path) as plain:
        if suffix in (".parquet", ".pq"):
            yield read_parquet(plain)
        elif suffix == ".arff":
            yield read_arff(plain, encoding)
        elif suffix in excel.SUFFIXES:
            with scratch_file(plain.name) as text:
                excel.write_sheet(plain, sheet, text)
                file = open_delimited(text, None, named, needed, documents)
                # Its own numbers have a point, whatever mark a cell of text has.
                decimal = None if file.decimal == "," else file.decimal
                yield replace(file, layout=replace(file.layout, decimal=decimal))
        else:
            yield open_delimited(plain, encoding, named, needed, documents)
