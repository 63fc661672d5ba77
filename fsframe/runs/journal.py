"""Every evaluation of a run, in SQLite. The process that has it open holds the run."""

import io
import sqlite3
import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.errors import InputError
from fsframe.runs.files import FORMAT, damaged, newer
from fsframe.search.archive import key, shortened
from fsframe.search.cache import Entry, EvaluationCache

SCHEMA = (
    """CREATE TABLE evaluations (
        search INTEGER, kind TEXT, columns BLOB, score REAL, seconds REAL, arrays BLOB, checksum INTEGER
    )""",
    """CREATE TABLE searches (
        search INTEGER PRIMARY KEY, seconds REAL, time_limit REAL, cut INT, checksum INT
    )""",
)
COUNTED = ("subset", "raced", "abandoned", "sizing", "ranking")  # The kinds that a budget pays for.
FLUSH_SECONDS = 0.5  # Between writes, within a slow batch.

Row = tuple[int, str, bytes, float | None, float, bytes | None]
Index = dict[tuple[str, bytes], tuple[float, float, int | None]]  # Score, seconds, and any arrays' row.


class InUse(InputError):
    """Another process holds the run."""


class Journal:
    def __init__(self, path: Path, is_new: bool, superseded: int = 0) -> None:
        """Open and lock it. The first `superseded` evaluations, an earlier release's, are never looked up."""
        self._path, self._lock = path, threading.RLock()
        self._waiting: list[Row] = []
        self._clocks: dict[int, tuple[float, float | None, int | None]] = {}
        self._index: dict[int, Index] = defaultdict(dict)
        self._latest: JournalCache | None = None
        self.n_stored = 0  # Evaluations in the file when it was opened.
        self.is_empty = True
        if not is_new and not path.is_file():
            raise damaged(path, "it is missing")
        with self._explained():
            self._database = sqlite3.connect(path, timeout=0, check_same_thread=False)
        try:
            with self._explained():
                # The lock ends with the process. With it the log needs no shared memory, so NFS works too.
                self._database.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA trusted_schema = OFF")
                if is_new:
                    self._create()
                self._load(superseded)
                self._database.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            self._database.close()
            raise

    @property
    def most_evaluations(self) -> int:
        """The most evaluations that any one search had used before the run was resumed."""
        return max(
            (sum(kind.startswith(COUNTED) for kind, _ in each) for each in self._index.values()), default=0
        )

    def cache_for(self, search: int, time_limit: float | None) -> EvaluationCache:
        """The cache of the search with that number."""
        seconds, old_limit, cut = self._clocks.get(search, (0.0, None, None))
        cut = cut if old_limit == time_limit else None
        self._latest = JournalCache(self, search, self._index[search], seconds, time_limit, cut)
        return self._latest

    def append(self, row: Row) -> None:
        with self._lock:
            self._waiting.append(row)

    def flush(self, cache: "JournalCache") -> None:
        with self._lock, self._explained():
            rows, self._waiting, clock = self._waiting, [], cache.clock
            if rows or cache.cut is not None:
                with self._database:
                    sealed = [(*row, _checksum(row)) for row in rows]
                    self._database.executemany("INSERT INTO evaluations VALUES (?, ?, ?, ?, ?, ?, ?)", sealed)
                    self._database.execute(
                        "REPLACE INTO searches VALUES (?, ?, ?, ?, ?)", (*clock, _crc(clock))
                    )
                self.is_empty = False

    def arrays(self, row: int) -> dict[str, Array]:
        with self._lock, self._explained():
            query = self._database.execute("SELECT arrays FROM evaluations WHERE rowid = ?", [row])
            file = io.BytesIO(query.fetchone()[0])
            names = np.load(file, allow_pickle=False).tolist()
            return {name: np.load(file, allow_pickle=False) for name in names}

    def close(self) -> None:
        with self._lock:
            with suppress(InputError):
                if self._latest is not None:
                    self.flush(self._latest)
            self._database.close()

    def adopt(self, other: "Journal", superseded: int) -> None:
        """Begin a new journal with another's evaluations. It counts as empty until it has its own."""
        with self._lock, self._explained():
            other._database.backup(self._database)
            self._load(superseded)
            self.is_empty = True

    def upgrade(self, keeps_scores: bool) -> None:
        """Take over an earlier release's journal."""
        with self._lock, self._explained(), self._database:
            self._database.execute(f"PRAGMA user_version = {FORMAT}")
            if not keeps_scores:
                self._database.execute("DELETE FROM searches")  # Their time was spent on other scores.
                self._index.clear()
                self._clocks.clear()

    def _create(self) -> None:
        """Create the tables, unless a start that was killed has already done so."""
        query = self._database.execute
        query("PRAGMA journal_mode = WAL")
        query("BEGIN EXCLUSIVE")
        if not query("PRAGMA user_version").fetchone()[0]:
            for statement in (*SCHEMA, f"PRAGMA user_version = {FORMAT}"):
                query(statement)
        self._database.commit()

    def _load(self, superseded: int) -> None:
        query = self._database.execute
        (found,) = query("PRAGMA user_version").fetchone()
        if not 1 <= found <= FORMAT:
            raise newer(self._path, found) if found > FORMAT else damaged(self._path, "it holds no run")
        query("BEGIN EXCLUSIVE")
        if query("PRAGMA quick_check").fetchone() != ("ok",):
            raise damaged(self._path, "its pages do not fit together")
        for number, *row, checksum in query("SELECT rowid, * FROM evaluations"):
            search, kind, columns, score, seconds, arrays = row
            if checksum != _checksum((search, kind, columns, score, seconds, arrays)):
                raise damaged(self._path, f"evaluation {number} was changed after it was written")
            self.n_stored = number
            if number <= superseded:
                continue
            subset = shortened(zlib.decompress(columns))
            self._index[search][kind, subset] = np.nan if score is None else score, seconds, arrays and number
        for *clock, checksum in query("SELECT * FROM searches"):
            if checksum != _crc(tuple(clock)):
                raise damaged(self._path, "a search's time was changed after it was written")
            self._clocks[clock[0]] = clock[1], clock[2], clock[3]
        self._database.rollback()
        self.is_empty = not self.n_stored

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (sqlite3.Error, zlib.error, TypeError, ValueError, EOFError) as error:
            code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")[0]
            if code in ("BUSY", "LOCKED"):
                raise InUse(f"{self._path.parent} is in use by another process. Let it end first.") from error
            if code in ("FULL", "IOERR", "READONLY", "CANTOPEN"):
                raise InputError(
                    f"{self._path} cannot be written: {error}. Check the disk space and your rights."
                ) from error
            raise damaged(self._path, error) from error


class JournalCache(EvaluationCache):
    """One search's part of the journal."""

    def __init__(
        self,
        journal: Journal,
        search: int,
        index: Index,
        seconds: float,
        time_limit: float | None,
        cut: int | None,
    ) -> None:
        self._journal, self._search, self._index, self._time_limit = journal, search, index, time_limit
        self.seconds, self.cut, self.is_replaying = seconds, cut, bool(index)
        self._opened = self._flushed = time.monotonic()

    @property
    def clock(self) -> tuple[int, float, float | None, int | None]:
        return self._search, self.seconds + time.monotonic() - self._opened, self._time_limit, self.cut

    def find(self, kind: str, masks: Masks) -> Entry | None:
        if not self._index or (found := self._index.get((kind, key(masks)))) is None:
            return None
        score, seconds, row = found
        return Entry(score, {} if row is None else self._journal.arrays(row), seconds)

    def add(self, kind: str, masks: Masks, entry: Entry) -> None:
        columns = zlib.compress(np.packbits(masks).tobytes(), level=1)
        score = None if np.isnan(entry.score) else float(entry.score) + 0.0  # SQLite has no NaN or -0.
        arrays = _packed(entry.arrays) if entry.arrays else None
        self._journal.append((self._search, kind, columns, score, entry.seconds, arrays))
        if time.monotonic() - self._flushed > FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        self._journal.flush(self)
        self._flushed = time.monotonic()


def _packed(arrays: Mapping[str, Array]) -> bytes:
    file = io.BytesIO()
    for array in (np.array(list(arrays)), *arrays.values()):
        np.save(file, array, allow_pickle=False)
    return file.getvalue()


def _checksum(row: Row) -> int:
    return zlib.crc32(row[-1] or b"", _crc(row[:-1]))


def _crc(values: tuple[object, ...]) -> int:
    return zlib.crc32(repr(values).encode())
