"""Turn a compressed file or a stream into a plain file, which can be read more than once."""

import bz2
import gzip
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from fsframe.errors import InputError, flag, listing, suggestion

STANDARD_INPUT = "-"
FREE_BYTES = 2**28  # Any file may unpack to this,
MOST_RATIO = 200  # or to so many times its size.
MOST_STREAM_BYTES = 2**31
CHUNK_BYTES = 2**20
BROKEN = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


def inner_suffix(path: Path) -> str:
    """The ending that the file has when unpacked: `.csv` for `a.CSV.gz`."""
    if path.suffix.lower() == ".zip":
        with suppress(*BROKEN), path.open("rb") as file:  # If it fails, unpacking will say why.
            return Path(_only_member(file).name).suffix.lower()
    return Path(path.stem if path.suffix.lower() in OPENERS else path.name).suffix.lower()


def name_of(path: Path) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else path.name


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The file itself, or a temporary copy under the same name if it is compressed or a stream."""
    if str(path) != STANDARD_INPUT:
        _require_file(path)
    if str(path) != STANDARD_INPUT and path.is_file() and path.suffix.lower() not in OPENERS:
        yield path
        return
    with scratch_file(name_of(path)) as plain:
        try:
            with _opened(path) as raw, plain.open("wb") as target:
                source = OPENERS[path.suffix.lower()](raw) if path.suffix.lower() in OPENERS else raw
                while chunk := source.read(CHUNK_BYTES):
                    target.write(chunk)
                    if source is not raw:  # By the part read so far, so that it ends as early as it can.
                        require_modest(path, target.tell(), raw.tell())
                    elif target.tell() > MOST_STREAM_BYTES:
                        limit = f"{MOST_STREAM_BYTES >> 30} GB, the limit"
                        raise InputError(f"{name_of(path)} is over {limit}. Save it as a file.")
        except BROKEN as error:
            raise unreadable(path, error) from error
        yield plain


@contextmanager
def scratch_file(name: str) -> Iterator[Path]:
    with TemporaryDirectory(prefix="fsframe-") as folder:
        yield Path(folder, name)


def require_modest(path: Path, n_bytes: int, n_packed: int) -> None:
    if n_bytes > max(FREE_BYTES, MOST_RATIO * n_packed):
        raise InputError(
            f"{path.name} unpacks to over {FREE_BYTES >> 20} MB and {MOST_RATIO} times its size, the "
            "limit. If that is right, save it uncompressed."
        )


def unreadable(path: Path, error: BaseException) -> InputError:
    if isinstance(error, UnicodeError):
        return InputError(
            f"{path.name} is not text in the expected encoding. Save it as UTF-8, "
            f"or name its encoding, as in {flag('encoding')} cp1252."
        )
    cause = str(getattr(error, "strerror", None) or error).strip().rstrip(".")
    return InputError(f"{name_of(path)} cannot be read: {cause[:300]}.")


def _require_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if not path.exists():
        hint = suggestion(path.name, [file.name for file in path.parent.glob("*") if file.is_file()])
        raise InputError(f"there is no file {path}.{f' {hint}' if hint.endswith('?') else ''}")


def _opened(path: Path) -> Any:
    return nullcontext(sys.stdin.buffer) if str(path) == STANDARD_INPUT else path.open("rb")


def _only_member(raw: IO[bytes]) -> IO[bytes]:
    with zipfile.ZipFile(raw) as archive:
        names = [
            name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")
        ]
        if len(names) != 1:
            raise InputError(f"{raw.name} must hold one file, but has {listing(names) or 'none'}. Unpack it.")
        return archive.open(names[0])


OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}
