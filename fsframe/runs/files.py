"""Atomic file writes, and JSON with a checksum."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from fsframe.errors import InputError

FORMAT = 2
SETTINGS_FILE = "settings.json"  # What makes a folder a run.
DRAFT_SUFFIX = ".part"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Open a temporary file for writing, which replaces `path` only once it is complete."""
    real = path.resolve()
    draft = real.with_name(f".{real.name[:100]}.{uuid4().hex[:8]}{DRAFT_SUFFIX}")
    try:
        with draft.open("xb") as file:
            if real.is_file():
                shutil.copymode(real, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(real)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def write_sealed(path: Path, content: Mapping[str, object]) -> None:
    sealed = json.loads(json.dumps({"format": FORMAT, **content} | {"format": FORMAT}))
    write_text(path, json.dumps(sealed | {"checksum": _checksum(sealed)}, indent=2))


def read_sealed(path: Path, what: str) -> dict[str, Any]:
    """Read JSON, and verify its format and checksum. `what` names the content if the file is missing."""
    content = read_json(path, what)
    if isinstance(content.get("format"), int) and content["format"] > FORMAT:
        raise newer(path, content["format"])
    if content.pop("checksum", None) != _checksum(content):
        raise damaged(path, "it was changed after it was written")
    return content


def read_json(path: Path, what: str) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"{path.parent} holds no {what}: {path.name} is missing.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise damaged(path, error) from error


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged(path: Path, cause: object) -> InputError:
    can_rebuild = path.stem in ("model", "result", "details")
    way_out = "Resume the run to rebuild it" if can_rebuild else "Restore it from a copy, or search again"
    return InputError(f"{path} is damaged: {str(cause).rstrip('.')}. {way_out}.")


def newer(path: Path, found: int) -> InputError:
    return InputError(
        f"{path} has format {found}, from a newer fsframe. This one reads {FORMAT}. Upgrade it."
    )


def _checksum(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
