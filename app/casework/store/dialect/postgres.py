"""PostgreSQL, through asyncpg."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Collection, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from itertools import count
from typing import Any, Self
from zlib import crc32

import asyncpg
from sqlalchemy import Column, Table
from sqlalchemy.dialects.postgresql.asyncpg import dialect

from casework.errors import SetupError, Unavailable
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
_CHAIN_SECONDS = 0.05  # the longest that a begun transaction waits for a use
_SETTINGS = {
    "jit": "off",
    "default_transaction_isolation": "read committed",
    "lock_timeout": f"{LOCK_SECONDS}s",
    "idle_in_transaction_session_timeout": f"{IDLE_IN_TRANSACTION_SECONDS}s",
}
# Each of these statements is written for an index. Planning once saves more than running costs,
# and a plan made while a table was small must not turn into a scan of it when it is large.
_BY_INDEX = {
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "max_parallel_workers_per_gather": "0",
}
# A reply promises that its commit is on disk. Any value but `off` gives that, so others are kept.
_DURABLE = (
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
)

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
def _writes(puts: tuple[tuple[Table, bool], ...], log: Table | None, counter: Column[int] | None) -> str:
    """Several inserts as one statement. Its parameters are an array for each column, in order."""
    places = count(1)

    def arrays(columns: Iterable[Column[Any]]) -> str:
        types = (type(column.type)().compile(_DIALECT) for column in columns)
        return f"unnest({', '.join(f'${next(places)}::{name}[]' for name in types)})"

    def into(table: Table) -> str:
        return f"INSERT INTO {table.name} ({', '.join(table.columns.keys())})"

    parts = [
        f"put_{table.name} AS ({into(table)} SELECT * FROM {arrays(table.columns)}"
        f"{overwrite_clause(table) if replace else ''} RETURNING 1)"
        for table, replace in puts
    ]
    if log is None or counter is None:
        return f"WITH {', '.join(parts)} SELECT"
    _, *others = log.columns
    names = ", ".join(column.name for column in others)
    rows = f"{arrays(others)} WITH ORDINALITY AS new ({names}, ordinal)"
    added = f"${next(places)}::bigint"
    # Counting the other inserts makes them run first, so that the counter is the last lock.
    waits = "".join(f" + 0 * (SELECT count(*) FROM put_{table.name})" for table, _ in puts)
    parts.append(
        f"counted AS (UPDATE {counter.table.name} SET {counter.name} = {counter.name} + {added}{waits}"
        f" RETURNING {counter.name} - {added} AS start)"
    )
    return f"WITH {', '.join(parts)} {into(log)} SELECT start + ordinal, {names} FROM counted, {rows}"


class _Transaction(Connection):
    """Inserts wait for the next statement or the commit, then go together: round trips cost the most."""

    def __init__(self, database: Database, connection: Any) -> None:
        self._database = database
        self._connection = connection
        self._puts: dict[Table, bool] = {}
        self._columns: list[Sequence[Any]] = []

    def _run(self, sql: str, values: Iterable[Any]) -> Awaitable[Sequence[Row]]:
        self._database.statement_count += 1
        rows: Awaitable[Sequence[Row]] = self._connection.fetch(sql, *values)
        return rows

    async def flush(self, log: Table | None = None, counter: Column[int] | None = None, *more: Any) -> None:
        if self._puts or log is not None:
            sql, values = _writes(tuple(self._puts.items()), log, counter), [*self._columns, *more]
            self._puts, self._columns = {}, []
            await self._run(sql, values)

    async def fetch(self, statement: Statement, **params: Any) -> Sequence[Row]:
        await self.flush()
        return await self._run(*statement.bind(_DIALECT, params))

    async def put(self, table: Table, rows: Sequence[Sequence[Any]], *, replace: bool = True) -> None:
        if rows:
            if table in self._puts:
                await self.flush()
            self._puts[table] = replace
            self._columns += zip(*rows, strict=True)

    async def append(self, table: Table, rows: Sequence[Sequence[Any]], counter: Column[int]) -> None:
        if rows:
            await self.flush(table, counter, *zip(*rows, strict=True), len(rows))

    async def lock(self, names: Collection[str]) -> None:
        if names:
            await self.flush()
            await self._run(_LOCK, [sorted({crc32(name.encode()) % _LOCK_BUCKETS for name in names})])


async def _set_up(settings: dict[str, str], connection: Any) -> None:
    """By statement, since PgBouncer refuses these as startup parameters."""
    if (encoding := connection.get_settings().server_encoding) != "UTF8":
        raise SetupError(f"The database's encoding is {encoding}. Create it with ENCODING 'UTF8'.")
    await connection.execute(
        "".join(f"SET {name} = '{value}';" for name, value in settings.items()) + _DURABLE
    )


async def _leave_as_is(connection: Any) -> None:
    """The pool's reset would undo `_set_up`, and cost a round trip."""


class Postgres(Database):
    dialect = _DIALECT

    def __init__(self, pool: Any, scans: Any) -> None:
        self._pool = pool
        self._scans = scans
        self._begun: list[Any] = []  # connections in a transaction that has done nothing yet
        self._tidying: asyncio.Task[None] | None = None

    @classmethod
    async def connect(cls, url: str, connections: int, open_one: Any = asyncpg.connect) -> Self:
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
                server_settings={"application_name": "casework"},
                init=partial(_set_up, _SETTINGS | settings),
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
            connection = self._begun.pop() if self._begun else await self._pool.acquire()
            try:
                if not connection.is_in_transaction():
                    await connection.execute("BEGIN")
                transaction = _Transaction(self, connection)
                yield transaction
                await transaction.flush()
                # Under load the next batch is already waiting, and this spares it a round trip.
                await connection.execute("COMMIT AND CHAIN")
            except BaseException:
                await self._release(connection)
                raise
        except _OUTAGES as error:
            if isinstance(error, asyncpg.ReadOnlySQLTransactionError):
                await self._pool.expire_connections()  # after a failover, they may lead to the standby
            raise _unavailable() from error
        self._begun.append(connection)
        if self._tidying is None:
            self._tidying = asyncio.create_task(self._release_unused())

    async def _release(self, connection: Any) -> None:
        try:
            with suppress(*_OUTAGES):  # a broken connection has rolled back already
                await connection.execute("ROLLBACK")
        finally:
            await self._pool.release(connection)

    async def _release_unused(self) -> None:
        try:
            await asyncio.sleep(_CHAIN_SECONDS)
            while self._begun:
                await self._release(self._begun.pop())
        finally:
            self._tidying = None

    async def close(self) -> None:
        if self._tidying is not None:
            self._tidying.cancel()
        self._pool.terminate()
        self._scans.terminate()
