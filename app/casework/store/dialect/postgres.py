"""PostgreSQL, through asyncpg."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, Self
from zlib import crc32

import asyncpg
from sqlalchemy import Table
from sqlalchemy.dialects.postgresql.asyncpg import dialect

from casework.errors import Unavailable
from casework.store.dialect.base import (
    IDLE_IN_TRANSACTION_SECONDS,
    LOCK_SECONDS,
    Connection,
    Database,
    Row,
    Statement,
    overwrite_clause,
)

_DIALECT = dialect()  # type: ignore[no-untyped-call]
_CONNECT_SECONDS = 3
_SETTINGS = {
    "application_name": "casework",
    "jit": "off",
    "default_transaction_isolation": "read committed",
    "lock_timeout": f"{LOCK_SECONDS}s",
    "idle_in_transaction_session_timeout": f"{IDLE_IN_TRANSACTION_SECONDS}s",
}
# Each of these statements is written for an index. Planning once saves more than running costs,
# and a plan made while a table was small must not turn into a scan of it when it is large.
_BY_INDEX = {"plan_cache_mode": "force_generic_plan", "enable_seqscan": "off"}

# Names share this many advisory locks, so a large batch cannot fill the server's lock table.
_LOCK_BUCKETS = 1024
_LOCK = "SELECT pg_advisory_xact_lock(1129534283, bucket) FROM unnest($1::int[]) AS bucket"

_OUTAGES = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.InvalidTransactionStateError,
    asyncpg.LockNotAvailableError,
    asyncpg.TransactionRollbackError,
)


def _unavailable() -> Unavailable:
    return Unavailable("The database is not answering. Try again shortly.")


@cache
def _insert(table: Table, replace: bool) -> str:
    types = (type(column.type)().compile(_DIALECT) for column in table.columns)
    arrays = ", ".join(f"${place}::{name}[]" for place, name in enumerate(types, 1))
    sql = f"INSERT INTO {table.name} ({', '.join(table.columns.keys())}) SELECT * FROM unnest({arrays})"
    return sql + overwrite_clause(table) if replace else sql


class _Transaction(Connection):
    def __init__(self, database: Database, connection: Any) -> None:
        self._database = database
        self._connection = connection

    async def _run(self, sql: str, values: Any) -> Sequence[Row]:
        self._database.statement_count += 1
        rows: Sequence[Row] = await self._connection.fetch(sql, *values)
        return rows

    async def fetch(self, statement: Statement, **params: Any) -> Sequence[Row]:
        return await self._run(*statement.bind(_DIALECT, params))

    async def put(self, table: Table, rows: Sequence[Sequence[Any]], *, replace: bool = True) -> None:
        if rows:
            await self._run(_insert(table, replace), zip(*rows, strict=True))

    async def lock(self, names: Collection[str]) -> None:
        if names:
            await self._run(_LOCK, [sorted({crc32(name.encode()) % _LOCK_BUCKETS for name in names})])


async def _leave_as_is(connection: Any) -> None:
    """No session state is ever set, so the pool's reset would be a wasted round trip."""


class Postgres(Database):
    dialect = _DIALECT

    def __init__(self, pool: Any, scans: Any) -> None:
        self._pool = pool
        self._scans = scans

    @classmethod
    async def connect(
        cls, url: str, connections: int, open_one: Callable[..., Awaitable[Any]] = asyncpg.connect
    ) -> Self:
        def pool(least: int, most: int, seconds: int, settings: dict[str, str]) -> Any:
            return asyncpg.create_pool(
                url,
                connect=open_one,
                min_size=least,
                max_size=most,
                max_queries=2**62,
                timeout=_CONNECT_SECONDS,
                command_timeout=seconds,
                statement_cache_size=500,
                max_cached_statement_lifetime=0,
                max_cacheable_statement_size=0,
                server_settings=_SETTINGS | settings,
                reset=_leave_as_is,
            )

        quick = await pool(1, connections, 2 * LOCK_SECONDS, _BY_INDEX)
        return cls(quick, await pool(0, 3, 120, {"plan_cache_mode": "force_custom_plan"}))

    async def _read(self, pool: Any, statement: Statement, params: dict[str, Any]) -> Sequence[Row]:
        self.statement_count += 1
        sql, values = statement.bind(_DIALECT, params)
        try:
            rows: Sequence[Row] = await pool.fetch(sql, *values)
        except _OUTAGES as error:
            raise _unavailable() from error
        return rows

    async def fetch(self, statement: Statement, **params: Any) -> Sequence[Row]:
        return await self._read(self._pool, statement, params)

    async def scan(self, statement: Statement, **params: Any) -> Sequence[Row]:
        return await self._read(self._scans, statement, params)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        try:
            async with self._pool.acquire() as connection, connection.transaction():
                yield _Transaction(self, connection)
        except _OUTAGES as error:
            raise _unavailable() from error

    async def close(self) -> None:
        self._pool.terminate()
        self._scans.terminate()
