"""SQL for lists and search that each database spells in its own way."""

from typing import Any

from sqlalchemy import Boolean, ColumnElement, Select, String, bindparam, literal_column, union_all
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.sql.selectable import CompoundSelect


def unindexed(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """The column's value, written so that no planner can seek an index with it."""
    if isinstance(column.type, String):
        return column.concat(literal_column("''"))
    return column + literal_column("0")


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


class _Found(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True


@compiles(_Found, "postgresql")
def _found_by_gin(element: _Found, compiler: SQLCompiler, **options: Any) -> str:
    task_id, query = (compiler.process(part, **options) for part in list(element.clauses)[:2])
    found = f"SELECT task_id FROM task_words WHERE words::tsvector @@ {query}::tsquery"
    return f"({task_id} = ANY(ARRAY({found})))"


@compiles(_Found, "sqlite")
def _found_by_fts5(element: _Found, compiler: SQLCompiler, **options: Any) -> str:
    task_id, query = (compiler.process(part, **options) for part in list(element.clauses)[::2])
    found = f"SELECT task_id FROM search_index({query}) CROSS JOIN search_keys ON number = search_index.rowid"
    return f"({task_id} IN ({found}))"


def found_by_index(task_id: ColumnElement[Any]) -> ColumnElement[bool]:
    """The full-text index has the task under the words given to `index_query`."""
    queries = (bindparam(name, type_=String) for name in ("tsquery", "fts5_query"))
    return _Found(task_id, *queries).as_comparison(1, 2)


def index_query(words: list[str], prefix: str | None) -> dict[str, str]:
    """The words must hold only letters and digits."""
    return {
        "tsquery": " & ".join([f"'{word}'" for word in words] + [f"'{prefix}':*"] * bool(prefix)),
        "fts5_query": " ".join([f'"{word}"' for word in words] + [f'"{prefix}"*'] * bool(prefix)),
    }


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
