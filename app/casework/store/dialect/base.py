"""What both databases offer."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from sqlalchemy import ARRAY, Boolean, ClauseElement, Column, ColumnElement, Dialect, Table, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

# How long a writer waits for a lock. Longer than a frozen process is allowed to hold one.
LOCK_SECONDS = 8
IDLE_IN_TRANSACTION_SECONDS = 5


class Row(Protocol):
    def __getitem__(self, index: int, /) -> Any: ...


class Statement:
    """Build one at import or behind a cache, and give it `bindparam` values by name when it runs."""

    def __init__(self, clause: ClauseElement) -> None:
        self._clause = clause
        self._compiled: dict[str, tuple[str, list[tuple[str, Any]]]] = {}

    def bind(self, dialect: Dialect, params: dict[str, Any]) -> tuple[str, list[Any]]:
        if dialect.name not in self._compiled:
            compiled = self._clause.compile(dialect=dialect)
            assert isinstance(compiled, SQLCompiler)
            binds = [(name, compiled.binds[name]) for name in compiled.positiontup or ()]
            defaults = [(name, ... if bind.required else bind.value) for name, bind in binds]
            self._compiled[dialect.name] = str(compiled), defaults
        sql, defaults = self._compiled[dialect.name]
        return sql, [params[name] if default is ... else default for name, default in defaults]


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True


@compiles(_Among, "postgresql")
def _any(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    return "({} = ANY({}))".format(*(compiler.process(part, **options) for part in element.clauses))


@compiles(_Among, "sqlite")
def _json_each(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    parts = (compiler.process(part, **options) for part in element.clauses)
    return "({} IN (SELECT value FROM json_each({})))".format(*parts)


def among(column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """`column IN` the list bound as `name`, with the same SQL however long the list is."""
    items = type(column.type)()  # without its collation
    return _Among(column, bindparam(name, type_=ARRAY(items))).as_comparison(1, 2)


class Connection(ABC):
    """An open write transaction."""

    @abstractmethod
    async def fetch(self, statement: Statement, **params: Any) -> Sequence[Row]: ...

    @abstractmethod
    async def put(self, table: Table, rows: Sequence[Sequence[Any]], *, replace: bool = True) -> None:
        """Insert rows that have every column, in order. `replace` overwrites those with the same key."""

    @abstractmethod
    async def append(self, table: Table, rows: Sequence[Sequence[Any]], counter: Column[int]) -> None:
        """Insert rows that lack their first column, numbering them on from a one-row table's `counter`.

        The counter stays locked until the commit, so call this last.
        """

    @abstractmethod
    async def lock(self, names: Collection[str]) -> None:
        """Hold these names, which need not stand for existing rows, until the transaction ends."""


class Database(ABC):
    """Its methods raise `Unavailable` when the database cannot answer."""

    dialect: Dialect
    statement_count = 0

    @abstractmethod
    async def fetch(self, statement: Statement, **params: Any) -> Sequence[Row]:
        """A read that an index answers."""

    @abstractmethod
    async def scan(self, statement: Statement, **params: Any) -> Sequence[Row]:
        """A read of many rows, planned for its values and kept out of the way of `fetch`."""

    @abstractmethod
    def transaction(self) -> AbstractAsyncContextManager[Connection]:
        """Commits durably on leaving, or rolls back on an exception."""

    @abstractmethod
    async def close(self) -> None: ...


def overwrite_clause(table: Table) -> str:
    key = ", ".join(column.name for column in table.primary_key)
    others = ", ".join(f"{c.name} = excluded.{c.name}" for c in table.columns if not c.primary_key)
    can_change = others and not table.info.get("is_immutable")
    return f" ON CONFLICT ({key}) DO " + (f"UPDATE SET {others}" if can_change else "NOTHING")
