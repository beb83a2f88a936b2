"""SQLite. Quick statements run on the event loop; waiting for the disk and long reads go to threads."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache
from itertools import chain
from pathlib import Path
from time import monotonic, thread_time
from typing import Any
from weakref import WeakSet

import msgspec
from sqlalchemy import Column, Table, bindparam, update
from sqlalchemy.dialects.sqlite import dialect

from casework.errors import SetupError, Unavailable
from casework.store.dialect.base import LOCK_SECONDS, Connection, Database, Row, Statement, overwrite_clause

_DIALECT = dialect()
_OLDEST = (3, 35)  # for RETURNING
_INLINE_SECONDS = 0.005  # a read that outlasts this is started again in a thread
_ROWS_AT_ONCE = 100
_OUTAGES = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")


def _bind(statement: Statement, params: dict[str, Any]) -> tuple[str, list[Any]]:
    sql, values = statement.bind(_DIALECT, params)
    return sql, [
        msgspec.json.encode(value).decode() if isinstance(value, list) else value for value in values
    ]


def _translated(error: sqlite3.OperationalError) -> Exception:
    if error.sqlite_errorname.startswith(_OUTAGES):
        return Unavailable(f"The database cannot be used: {error}. Try again shortly.")
    return error


@cache
def _insert(table: Table, replace: bool, count: int) -> str:
    names = table.columns.keys()
    row = f"({', '.join('?' * len(names))})"
    sql = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES {', '.join([row] * count)}"
    return sql + overwrite_clause(table) if replace else sql


@cache
def _advance(counter: Column[int]) -> Statement:
    return Statement(update(counter.table).values({counter: counter + bindparam("count")}).returning(counter))


async def _begin(connection: sqlite3.Connection, give_up_at: float) -> None:
    """Wait for another process's transaction without stopping this one's event loop."""
    while True:
        try:
            connection.execute("BEGIN IMMEDIATE")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or monotonic() > give_up_at:
                raise
        await asyncio.sleep(0.001)


class _Transaction(Connection):
    def __init__(self, database: Database, connection: sqlite3.Connection) -> None:
        self._database = database
        self._connection = connection

    async def fetch(self, statement: Statement, **params: Any) -> Sequence[Row]:
        self._database.statement_count += 1
        return self._connection.execute(*_bind(statement, params)).fetchall()

    async def put(self, table: Table, rows: Sequence[Sequence[Any]], *, replace: bool = True) -> None:
        if rows:
            self._database.statement_count += 1
            # The full-text index writes out what it gathered after each statement, so each has many rows.
            whole = len(rows) - len(rows) % _ROWS_AT_ONCE
            chunks = ([*chain(*rows[at : at + _ROWS_AT_ONCE])] for at in range(0, whole, _ROWS_AT_ONCE))
            if whole:
                self._connection.executemany(_insert(table, replace, _ROWS_AT_ONCE), chunks)
            self._connection.executemany(_insert(table, replace, 1), rows[whole:])

    async def append(self, table: Table, rows: Sequence[Sequence[Any]], counter: Column[int]) -> None:
        if rows:
            (last,) = await self.fetch(_advance(counter), count=len(rows))
            numbered = enumerate(rows, last[0] - len(rows) + 1)
            await self.put(table, [(number, *row) for number, row in numbered], replace=False)

    async def lock(self, names: Collection[str]) -> None:
        """A write transaction already has the whole database."""


class Sqlite(Database):
    dialect = _DIALECT

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST:
            raise SetupError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and Casework needs 3.35 or later. "
                "Use another build of Python, or PostgreSQL."
            )
        self.path = path
        self._writer = self._connect(wait=0)
        self._writing = asyncio.Lock()
        # Before 3.51.3, one process's write during another's checkpoint can corrupt the file. A commit
        # checkpoints after giving up SQLite's own lock, so writers also hold this empty database's.
        self._turn = sqlite3.connect(path.with_suffix(".lock"), LOCK_SECONDS, isolation_level=None)
        self._turn.executescript("PRAGMA journal_mode=MEMORY; PRAGMA busy_timeout=0")
        self._reader = self._connect(wait=0)
        self._give_up_at = 0.0
        self._reader.set_progress_handler(lambda: monotonic() > self._give_up_at, 5000)
        self._scanning = asyncio.Semaphore(3)
        self._scanners: list[sqlite3.Connection] = []
        self._slow: WeakSet[Statement] = WeakSet()  # when last run, so not worth trying on the event loop

    def _connect(self, wait: float) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, LOCK_SECONDS, isolation_level=None, check_same_thread=False, cached_statements=500
        )
        connection.executescript(
            "PRAGMA fullfsync=ON;"  # on macOS, a plain fsync leaves data in the drive's cache
            "PRAGMA synchronous=FULL; PRAGMA cache_size=-32000; PRAGMA temp_store=MEMORY;"
            f"PRAGMA wal_autocheckpoint=4000; PRAGMA busy_timeout={wait * 1000:.0f}"
        )
        return connection

    async def fetch(self, statement: Statement, **params: Any) -> Sequence[Row]:
        if statement not in self._slow:
            self._give_up_at = monotonic() + _INLINE_SECONDS
            with suppress(sqlite3.OperationalError):
                rows = self._reader.execute(*_bind(statement, params)).fetchall()
                self.statement_count += 1
                return rows
        return await self.scan(statement, **params)

    async def scan(self, statement: Statement, **params: Any) -> Sequence[Row]:
        def read(sql: str, values: list[Any]) -> Sequence[Row]:
            try:
                connection = self._scanners.pop()  # the last one used, whose cache is warm
            except IndexError:
                connection = self._connect(wait=LOCK_SECONDS)
            started = thread_time()
            try:
                return connection.execute(sql, values).fetchall()
            finally:
                self._scanners.append(connection)
                is_slow = thread_time() - started > _INLINE_SECONDS
                (self._slow.add if is_slow else self._slow.discard)(statement)

        self.statement_count += 1
        try:
            async with self._scanning:
                return await asyncio.to_thread(read, *_bind(statement, params))
        except sqlite3.OperationalError as error:
            raise _translated(error) from error

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        give_up_at = monotonic() + LOCK_SECONDS  # time spent behind this process's own writers counts
        async with self._writing:
            try:
                await _begin(self._turn, give_up_at)
                await _begin(self._writer, give_up_at)
                yield _Transaction(self, self._writer)
                await asyncio.to_thread(self._writer.commit)
            except sqlite3.OperationalError as error:
                raise _translated(error) from error
            finally:
                self._writer.rollback()
                self._turn.rollback()

    async def close(self) -> None:
        async with self._writing:
            for connection in (*self._scanners, self._reader, self._writer, self._turn):
                connection.close()
