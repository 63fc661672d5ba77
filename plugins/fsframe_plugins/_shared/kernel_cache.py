"""Keep kernels' machine code on disk, so that a bad cache costs a recompile and nothing else.

numba's own cache watches only a kernel's own file, trusts whatever it reads, and fails when it cannot write.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

DIGEST_BYTES = 32


def _source_digest() -> str:
    """Of every file in this package, since a kernel inlines helpers and constants from any of them."""
    sources = map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(b"".join([numba.__version__.encode(), *sources])).hexdigest()[:16]


SOURCES = _source_digest()  # On import, since the files may change before a kernel is first called.


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = SealedFiles(Path(self.cache_path), f"{function.__module__}.{function.__name__}")

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class SealedFiles:
    """One file for each signature of a kernel, with a checksum. There is no index for writers to race on."""

    def __init__(self, folder: Path, kernel: str) -> None:
        self._folder, self._kernel = folder, kernel

    def load(self, key: object) -> Any:
        with suppress(OSError):
            sealed = self._path(key).read_bytes()
            if _digest(sealed[DIGEST_BYTES:]) == sealed[:DIGEST_BYTES]:
                return pickle.loads(sealed[DIGEST_BYTES:])
        return None

    def save(self, key: object, compiled: Any) -> None:
        for file in self._folder.glob(f"{self._kernel}.*"):
            if SOURCES not in file.name:
                file.unlink(missing_ok=True)
        content, path = dumps(compiled), self._path(key)
        draft = path.with_suffix(f".{uuid4().hex[:8]}")
        try:
            draft.write_bytes(_digest(content) + content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _path(self, key: object) -> Path:
        return self._folder / f"{self._kernel}.{SOURCES}.{_digest(repr(key).encode()).hex()[:16]}.nbc"


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
