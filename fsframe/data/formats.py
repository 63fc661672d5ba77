"""Open a table of any format, which its file's name tells."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fsframe.data import excel
from fsframe.data.delimited import DelimitedFile, open_delimited
from fsframe.data.typed import TypedFile, read_arff, read_parquet
from fsframe.data.unpacking import inner_suffix, scratch_file, unpacked


@contextmanager
def open_table(
    path: Path, encoding: str | None, named: Collection[str], needed: Sequence[str] = ()
) -> Iterator[DelimitedFile | TypedFile]:
    """`named` holds the columns that the user named, and `needed` those that a finished run reads."""
    path, sheet = excel.split_sheet(path)
    suffix = inner_suffix(path)
    with unpacked(path) as plain:
        if suffix in (".parquet", ".pq"):
            yield read_parquet(plain)
        elif suffix == ".arff":
            yield read_arff(plain, encoding)
        elif suffix in excel.SUFFIXES:
            with scratch_file(plain.name) as text:
                excel.write_sheet(plain, sheet, text)
                yield open_delimited(text, None, named, needed)
        else:
            yield open_delimited(plain, encoding, named, needed)
