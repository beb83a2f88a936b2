"""Sorts finished tasks into bins, indexes approvals by who may see them, and rekeys SQLite's search."""

import json
from hashlib import sha256
from typing import Any

from alembic import op
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Integer,
    Text,
    case,
    column,
    func,
    literal_column,
    select,
    table,
    true,
)

revision = "0002"
down_revision = "0001"

_CODE = Text().with_variant(Text(collation="C"), "postgresql")
_NEVER = 2**62
_URGENCY = "priority deadline created_at id"
_FILTERS = "task_type programs is_expedited is_breached is_unassigned"

_IS_OPEN, _IS_BREACHED, _IS_UNASSIGNED = (
    column(f"is_{n}", Boolean) for n in ("open", "breached", "unassigned")
)
_IS_BINNED, _IS_APPROVAL = column("bin_id").is_not(None), column("approval_id").is_not(None)
_REBUILT: dict[str, tuple[str, ColumnElement[bool]]] = {
    "tasks_by_queue": (f"queue_id status {_URGENCY} {_FILTERS}", column("is_open", Boolean) == true()),
    "tasks_breached": (f"{_URGENCY} status queue_id {_FILTERS}", _IS_OPEN & _IS_BREACHED),
    "tasks_adrift": (
        f"{_URGENCY} status queue_id {_FILTERS}",
        _IS_OPEN & _IS_UNASSIGNED & (column("status") != literal_column("'pending'")),
    ),
    "tasks_by_approval": (f"approval_id {_URGENCY} status {_FILTERS}", _IS_APPROVAL),
    "tasks_of_approvals": (f"is_open {_URGENCY} approval_id status {_FILTERS}", _IS_APPROVAL),
}
_ADDED = {
    "tasks_by_bin": (f"bin_id {_URGENCY}", _IS_BINNED),
    "tasks_by_bin_age": ("bin_id created_at id deadline", _IS_BINNED),
    "tasks_of_approvals_by_age": (
        f"is_open created_at id priority deadline approval_id status {_FILTERS}",
        _IS_APPROVAL,
    ),
}

# So that a hit leads straight to its task's row.
_ROW = "(SELECT rowid FROM tasks WHERE id = new.task_id)"
_INDEX_WORDS = f"INSERT INTO search_index (rowid, words) VALUES ({_ROW}, new.words)"
_SQLITE_SEARCH = [
    "DROP TRIGGER search_insert",
    "DROP TRIGGER search_update",
    "DROP TABLE search_keys",
    "INSERT INTO search_index (search_index) VALUES ('delete-all')",
    "INSERT INTO search_index (rowid, words)"
    " SELECT tasks.rowid, words FROM tasks CROSS JOIN task_words ON task_id = id ORDER BY tasks.rowid",
    "CREATE VIRTUAL TABLE search_terms USING fts5vocab(search_index, instance)",
    f"CREATE TRIGGER search_insert AFTER INSERT ON task_words BEGIN {_INDEX_WORDS}; END",
    f"""CREATE TRIGGER search_update AFTER UPDATE ON task_words BEGIN
        INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', {_ROW}, old.words);
        {_INDEX_WORDS};
    END""",
]
# A list need not look at rows that a vacuum has seen. By default, one waits until a fifth have changed.
_VACUUM_SOONER = "ALTER TABLE tasks SET (autovacuum_vacuum_scale_factor = 0.02)"


def upgrade() -> None:
    for name in _REBUILT:
        op.drop_index(name)
    op.add_column("tasks", Column("bin_id", BigInteger))
    _fill_bins()
    for name, (columns, where) in (_REBUILT | _ADDED).items():
        op.create_index(name, "tasks", columns.split(), postgresql_where=where, sqlite_where=where)
    op.create_index("viewers_by_badge", "approval_viewers", ["badge", "approval_id"])
    for statement in {"sqlite": _SQLITE_SEARCH, "postgresql": [_VACUUM_SOONER]}[op.get_bind().dialect.name]:
        op.execute(statement)


def _fill_bins() -> None:
    bins = op.create_table(
        "task_bins",
        Column("status", _CODE, primary_key=True),
        Column("id", BigInteger, primary_key=True),
        Column("priority", Integer, nullable=False),
        Column("queue_id", _CODE),
        Column("task_type", _CODE),
        Column("programs", _CODE, nullable=False),
        Column("is_expedited", Boolean, nullable=False),
        Column("is_breached", Boolean, nullable=False),
        Column("is_unassigned", Boolean, nullable=False),
        Column("least_time_given", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    copied = [column(c.name, c.type) for c in bins.c if c.name not in ("id", "least_time_given")]
    tasks = table(
        "tasks", *copied, column("is_open", Boolean), *map(column, ("deadline", "created_at", "bin_id"))
    )
    t, never = tasks.c, literal_column(str(_NEVER), BigInteger)
    time_given = case(
        (t.deadline == never, never), (t.deadline < t.created_at, -never), else_=literal_column("0")
    )
    facets: dict[str, ColumnElement[Any]] = {c.name: c for c in copied} | {"least_time_given": time_given}

    database = op.get_bind()
    rows = [
        dict(zip(facets, row, strict=True), id=_id(list(row)))
        for row in database.execute(select(*facets.values()).where(~t.is_open).distinct())
    ]
    op.bulk_insert(bins, rows)
    same = [bins.c[name].is_not_distinct_from(value) for name, value in facets.items()]
    # PostgreSQL cannot hash the tests above, and would compare every task with every bin.
    for name in ("status", "queue_id", "task_type", "programs"):
        same.append(func.coalesce(bins.c[name], "") == func.coalesce(t[name], ""))
    database.execute(tasks.update().values(bin_id=bins.c.id).where(~t.is_open, *same))


def _id(values: list[Any]) -> int:
    return int.from_bytes(sha256(json.dumps(values).encode()).digest()[:8], signed=True)
