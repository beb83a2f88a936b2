"""SQL for lists that each database spells in its own way."""

from collections.abc import Callable, Iterable
from typing import Any

from sqlalchemy import (
    Boolean,
    ColumnCollection,
    ColumnElement,
    Integer,
    Select,
    String,
    Table,
    bindparam,
    literal_column,
    select,
    true,
    union_all,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.sql.selectable import CompoundSelect

LIMIT = bindparam("limit", type_=Integer)

Columns = ColumnCollection[str, Any]


class _Unindexed(FunctionElement[Any]):
    inherit_cache = True

    def __init__(self, value: ColumnElement[Any]) -> None:
        super().__init__(value)
        self.type = value.type


@compiles(_Unindexed)
def _unindexed(element: _Unindexed, compiler: SQLCompiler, **options: Any) -> str:
    value = compiler.process(element.clauses, **options)
    if compiler.dialect.name == "sqlite":
        return f"(+{value})"
    return f"({value} || '')" if isinstance(element.type, String) else f"({value} + 0)"


def unindexed(value: ColumnElement[Any]) -> ColumnElement[Any]:
    """The column's value, written so that no planner can seek an index with it."""
    return _Unindexed(value)


class _AmongRows(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True


@compiles(_AmongRows)
def _among_rows(element: _AmongRows, compiler: SQLCompiler, **options: Any) -> str:
    form = "({} IN {})" if compiler.dialect.name == "sqlite" else "({} = ANY(ARRAY{}))"
    return form.format(*(compiler.process(part, **options) for part in element.clauses))


def among_rows(value: ColumnElement[Any], query: Select[Any]) -> ColumnElement[bool]:
    """`value IN query`, where the query runs first and an index is sought with each of its rows."""
    return _AmongRows(value, query.scalar_subquery()).as_comparison(1, 2)


class _Contains(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True


@compiles(_Contains)
def _contains(element: _Contains, compiler: SQLCompiler, **options: Any) -> str:
    function = "instr" if compiler.dialect.name == "sqlite" else "strpos"
    return f"({function}({compiler.process(element.clauses, **options)}) > 0)"


def contains(column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """The text bound as `name` is somewhere in the column. No character is special."""
    return _Contains(column, bindparam(name, type_=String)).as_comparison(1, 2)


class Either(Select[Any]):
    """One query for PostgreSQL and another, with the same columns, for SQLite."""

    inherit_cache = False

    def __init__(self, on_postgres: Select[Any], on_sqlite: Select[Any]) -> None:
        super().__init__(*on_postgres.selected_columns)
        self.queries = {"postgresql": on_postgres, "sqlite": on_sqlite}


@compiles(Either)
def _either(element: Either, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(element.queries[compiler.dialect.name], **options)


class Merge(CompoundSelect[Any]):
    """A UNION ALL of ordered queries that reads no further into each than the whole's order needs."""

    inherit_cache = False

    def __init__(self, *streams: Select[Any]) -> None:
        super().__init__(union_all(*streams).keyword, *streams)
        self.streams = streams


@compiles(Merge, "sqlite")
def _merge(element: Merge, compiler: SQLCompiler, **options: Any) -> str:
    """PostgreSQL merges only parts that have their own order and limit; SQLite, only parts that have none."""
    bare = element._generate()
    bare.selects = [stream.order_by(None).limit(None) for stream in element.streams]
    return str(compiler.visit_compound_select(bare, **options))  # type: ignore[no-untyped-call]


def in_order(key: Iterable[ColumnElement[Any]], descending: bool) -> list[ColumnElement[Any]]:
    return [part.desc() if descending else part for part in key]


def interleaved(
    parents: Table, wanted: ColumnElement[bool], stream: Callable[[Columns], Select[Any]], descending: bool
) -> Select[Any]:
    """The first `limit` rows of all the wanted parents' streams. A stream selects its sort key.

    SQLite leaves each stream at its first row that would not make the page. PostgreSQL would read `limit`
    rows from each, so there only the streams whose first row makes the page are read on.
    """

    def first(query: Select[Any], key: Iterable[ColumnElement[Any]], limit: Any = LIMIT) -> Select[Any]:
        return query.order_by(*in_order(key, descending)).limit(limit)

    def beside(parent: Any, limit: Any) -> Any:
        query = stream(parent.c).correlate(parent)
        return first(query, query.selected_columns, limit).lateral()

    head = beside(parents, literal_column("1"))
    leaders = first(select(parents).join(head, true()).where(wanted), head.c).subquery()
    rows = beside(leaders, LIMIT)
    joined = stream(parents.c).where(wanted)
    either = Either(
        first(select(rows).select_from(leaders.join(rows, true())), rows.c),
        first(joined, joined.selected_columns),
    )
    return select(either.subquery())
