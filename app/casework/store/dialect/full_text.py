"""Asking each database's own full-text index."""

from typing import Any

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Integer,
    Select,
    Table,
    Text,
    bindparam,
    column,
    func,
    select,
    text,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from casework.store.dialect.reading import LIMIT, Either

# FTS5 reads every entry of a prefix, but can skip through those of a word. So a prefix of up to 20 words is
# spelled out. "!" sorts before every character of a word, and so steps to the next.
_FTS5_QUERY = text("""(
    WITH RECURSIVE onward (word) AS (
        SELECT (SELECT term FROM search_terms WHERE term >= :prefix)
        UNION ALL
        SELECT (SELECT term FROM search_terms WHERE term >= word || '!')
        FROM onward WHERE instr(word, :prefix) = 1 LIMIT 21
    )
    SELECT iif(
        count(*) BETWEEN 1 AND 20,
        :fts5_words || '(' || group_concat('"' || word || '"', ' OR ') || ')',
        :fts5_query
    )
    FROM onward WHERE instr(word, :prefix) = 1
)""")


def found_by_index(words: Table, *tests: ColumnElement[bool]) -> Select[Any]:
    """The `FoundKey` of up to `limit` tasks that the index has under `index_query`.

    PostgreSQL has their words at hand, so it also leaves out those that fail the tests.
    """
    by_gin = select(words.c.task_id).where(text("words::tsvector @@ CAST(:tsquery AS tsquery)"), *tests)
    by_fts5 = select(column("rowid", Integer)).select_from(func.search_index(_FTS5_QUERY))
    return Either(by_gin.limit(LIMIT), by_fts5.limit(LIMIT))


def index_query(words: list[str], prefix: str, needs_prefix: bool) -> dict[str, str]:
    """They must hold only letters and digits. A prefix that is not needed is used only where it is cheap."""
    quoted = [f'"{word}"' for word in words]
    return {
        "tsquery": " & ".join([f"'{word}'" for word in words] + [f"'{prefix}':*"] * needs_prefix),
        "fts5_query": " AND ".join(quoted + [f'"{prefix}"*'] * needs_prefix),
        "fts5_words": " AND ".join([*quoted, ""]),
        "prefix": prefix,
    }


class FoundKey(FunctionElement[Any]):
    """Given a task's id column, what `found_by_index` calls that task."""

    type = Text()
    inherit_cache = True


@compiles(FoundKey)
def _found_key(element: FoundKey, compiler: SQLCompiler, **options: Any) -> str:
    return (
        "tasks.rowid" if compiler.dialect.name == "sqlite" else compiler.process(element.clauses, **options)
    )


def sieve(key: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """`among`, for many rows: PostgreSQL hashes a subquery, but would go through an array for each."""
    keys = bindparam(name, type_=ARRAY(Text))
    values = Either(
        select(func.unnest(keys)), select(column("value", Integer)).select_from(func.json_each(keys))
    )
    return key.in_(values).is_(True)
