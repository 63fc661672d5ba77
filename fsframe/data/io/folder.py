"""Read a folder of documents, with a subfolder for each class, as a table."""

import os
from pathlib import Path

import pandas as pd

from fsframe.data.io.compression import unreadable
from fsframe.data.io.encodings import find_codec
from fsframe.data.io.table_file import TableFile
from fsframe.data.text import html
from fsframe.errors import InputError, listing, plural

NAME, TEXT, CLASS = "file", "text", "class"
MOST_BYTES = 2**25
LITTER = ("__MACOSX", "Thumbs.db", "desktop.ini")


def read_folder(folder: Path, encoding: str | None, needs_classes: bool) -> TableFile:
    """A row for each document. Without `needs_classes`, files may also lie in the folder itself."""
    files = _files(folder)
    while needs_classes and files and len({file.parts[0] for file in files}) == 1 and len(files[0].parts) > 2:
        folder = folder / files[0].parts[0]  # As an archive unpacks.
        files = _files(folder)
    loose = [file for file in files if len(file.parts) == 1] if needs_classes else []
    texts = {file: _text(folder / file, encoding) for file in files if len(file.parts) > needs_classes}
    binary = [file for file, text in texts.items() if text is None]
    rows = [
        (_spelled(file), text, _spelled(Path(file.parts[0])) if len(file.parts) > 1 else None)
        for file, text in texts.items()
        if text is not None
    ]
    frame = pd.DataFrame(rows, range(1, len(rows) + 1), [NAME, TEXT, CLASS], object)
    if frame.empty or (needs_classes and frame[CLASS].nunique() < 2):
        kind = "two subfolders of documents, one for each class" if needs_classes else "documents"
        raise InputError(f"{folder} is a folder, but has no {kind}. Add them, or name a file.")
    notes = [
        f"Skipped {plural(len(skipped), 'file')} {reason}: {listing(map(_spelled, skipped), 3)}."
        for skipped, reason in (
            (loose, "outside the classes' subfolders"),
            (binary, "in formats other than plain text or HTML"),
        )
        if skipped
    ]
    return TableFile(
        folder.resolve().name, frame if frame[CLASS].notna().any() else frame[[NAME, TEXT]], notes
    )


def _spelled(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def _files(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise unreadable(Path(error.filename), error) from error

    def is_wanted(name: str) -> bool:
        return not name.startswith((".", "~$")) and name not in LITTER

    found, visited = [], set()
    for parent, subfolders, names in os.walk(folder, onerror=refuse, followlinks=True):
        is_new = (real := os.path.realpath(parent)) not in visited  # Links may run in a circle.
        visited.add(real)
        subfolders[:] = sorted(filter(is_wanted, subfolders)) * is_new
        paths = [Path(parent, name) for name in sorted(filter(is_wanted, names)) * is_new]
        found += [path.relative_to(folder) for path in paths if path.is_file()]
    return found


def _text(path: Path, encoding: str | None) -> str | None:
    """A document's text. None for an image, or any other file that is neither plain text nor HTML."""
    try:
        codec = find_codec(path, encoding)
        with path.open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
        is_binary = raw.startswith((b"%PDF", b"{\\rtf")) or "\0" in raw[:1024].decode(codec, "replace")
        start = raw[: 64 if is_binary else html.SNIFFED_BYTES]
        is_page = html.is_page(start.decode(codec, "replace").encode(), path.suffix)
        if is_binary and not is_page:
            return None
        if len(raw) > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES >> 20} MB, the limit for a document. Remove it.")
        return html.visible_text(raw, encoding and codec) if is_page else raw.decode(codec)
    except (OSError, UnicodeError) as error:  # Each class may have a file of that name.
        raise InputError(f"in {path.parent}, {unreadable(path, error)}") from error
