"""Tables of things that are stored by id."""

from typing import Any

from sqlalchemy import BigInteger, Column, Index, Table, Text

from casework.store.tables.columns import Code, Micros, metadata


def record_table(name: str, *columns: Column[Any]) -> Table:
    return Table(
        name, metadata, Column("id", Code, primary_key=True), *columns, Column("doc", Text, nullable=False)
    )


def revision() -> Column[int]:
    """Marks a table that every process mirrors in memory."""
    return Column("revision", BigInteger, nullable=False, index=True)


applications = record_table("applications")
receipts = record_table("receipts")
replies = record_table("replies", Column("created_at", Micros, nullable=False, index=True))
approvals = record_table("approvals", Column("due_at", Micros, index=True))
users = record_table("users", revision())
timer_failures = record_table("timer_failures")
policies = record_table("policies")
# Every queue that any policy has had, so a retired queue's finished tasks stay as closed as they were.
queues = record_table("queues")

approval_viewers = Table(
    "approval_viewers",
    metadata,
    Column("approval_id", Code, primary_key=True),
    Column("badge", Code, primary_key=True),
    Index("viewers_by_badge", "badge", "approval_id"),
)
