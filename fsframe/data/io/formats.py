"""Open a table of any format, which its first bytes or else its name tell."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fsframe.data.io import arff, arrow, excel, libsvm
from fsframe.data.io.compression import inner_suffix, unpacked, unreadable
from fsframe.data.io.csv_file import open_delimited
from fsframe.data.io.encodings import find_codec
from fsframe.data.io.folder import read_folder
from fsframe.data.io.json_file import read_json
from fsframe.data.io.libsvm import LibsvmFile
from fsframe.data.io.matlab import read_matlab
from fsframe.data.io.stata_sas import read_sas, read_stata
from fsframe.data.io.table_file import TableFile
from fsframe.errors import InputError

SNIFFED_BYTES = 2**14
ARROW_SUFFIXES = (".parquet", ".pq", ".feather", ".arrow")
LIBSVM_SUFFIXES = (".libsvm", ".svm", ".svmlight")
CONTROLS = re.compile("[\0-\x08\x0e-\x19]")
MARKUP = re.compile(r"(?i)\s*<(\?xml|!doctype|html|table)")
KNOWN = "CSV, Excel, Parquet, Feather, JSON Lines, ARFF, KEEL, LIBSVM, MATLAB, Stata or SAS"


@contextmanager
def open_table(
    path: Path,
    encoding: str | None,
    named: Sequence[str],
    needed: Sequence[str] = (),
    documents: Collection[str] = (),
    target: str | None = None,
) -> Iterator[TableFile | LibsvmFile]:
    """The table in a file or folder, which can be read until the context ends.

    `named` holds the columns that the user named, `needed` those that a finished run reads, and `documents`
    those of free text. They help to find the header.
    """
    if holds_documents(path):
        yield read_folder(path, encoding, needs_classes=not needed)
        return
    if path.is_dir():
        yield arrow.read_arrow(path)
        return
    path, sheet = excel.split_sheet(path)
    suffix = inner_suffix(path)
    if suffix in (".tar", ".tgz"):
        raise InputError(f"{path.name} is an archive. Unpack it, and name the folder.")
    with unpacked(path) as plain:
        start, codec = _start_of(plain, encoding)
        text = start.decode(codec, "replace").lstrip("\ufeff")
        lines, is_binary = text.splitlines(), bool(CONTROLS.search(text)) or text.startswith("%PDF")
        if len(start) == SNIFFED_BYTES:
            lines[-1:] = [lines[-1].rpartition(" ")[0]]  # It is cut short.
        is_arrow = start.startswith((arrow.PARQUET_START, arrow.FEATHER_START, arrow.OLD_FEATHER_START))
        if suffix in ARROW_SUFFIXES or (is_arrow and is_binary):
            yield arrow.read_arrow(plain)
        elif suffix in excel.SUFFIXES and (is_binary or suffix != ".xls"):  # Some exports name text .xls.
            yield excel.read_workbook(plain, sheet, named, needed)
        elif suffix == ".mat" and is_binary:
            yield read_matlab(plain, target)
        elif suffix == ".dta":
            yield read_stata(plain)
        elif suffix in (".sas7bdat", ".xpt"):
            yield read_sas(plain, encoding and codec, is_transport=suffix == ".xpt")
        elif (is_binary and not _has_stray_controls(text)) or MARKUP.match(text):
            raise _unknown(plain, start)
        elif suffix == ".arff" or arff.looks_like_arff(lines):
            yield arff.read_arff(plain, codec)
        elif suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*\[?\s*\{\s*"', text):
            yield read_json(plain, codec)
        elif suffix in LIBSVM_SUFFIXES or libsvm.looks_like_libsvm(lines):
            yield libsvm.read_libsvm(plain, codec, needs_labels=not needed)
        else:
            yield open_delimited(plain, codec, named, needed, documents)


def holds_documents(path: Path) -> bool:
    return path.is_dir() and not arrow.parquet_parts(path)


def _start_of(path: Path, encoding: str | None) -> tuple[bytes, str]:
    """Its first bytes, and its codec if it is text."""
    try:
        with path.open("rb") as file:
            return file.read(SNIFFED_BYTES), find_codec(path, encoding)
    except OSError as error:
        raise unreadable(path, error) from error


def _has_stray_controls(text: str) -> bool:
    """Whether it is plain text but for a few control characters, such as old databases leave in a cell."""
    return 0 < len(CONTROLS.findall(text)) < len(text) / 100 and "\ufffd" not in text


def _unknown(path: Path, start: bytes) -> InputError:
    if re.fullmatch(rb"\0?([\t\n\r -\xff]\0){8,}.?", start[:64], re.DOTALL):  # UTF-16 without its mark.
        return unreadable(path, UnicodeError())
    return InputError(f"{path.name} is in an unknown format. Save it as {KNOWN}.")
