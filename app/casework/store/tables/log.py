"""The event log and its head."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text, literal_column

from casework.store.tables.columns import Code, Micros, Position, metadata
from casework.store.tables.tasks import partial_index

# One row. Updating it is each transaction's last lock, so positions have no gaps and follow commit order.
head = Table(
    "head",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("position", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),  # of the records that every process keeps in memory
    Column("is_sandbox", Boolean),  # unset until first served
    Column("sandbox_now", Micros),
)

events = Table(
    "events",
    metadata,
    Column("position", Position, primary_key=True, autoincrement=False),
    Column("time", Micros, nullable=False),
    Column("subject", Code, nullable=False),
    Column("type", Code, nullable=False),
    Column("queue_id", Code),
    Column("old_queue_id", Code),
    Column("approval_id", Code),
    Column("hash", Code, nullable=False),
    Column("doc", Text, nullable=False),
)
e = events.c

Index("events_by_subject", e.subject, e.position)
Index("events_by_type", e.type, e.position)
Index("events_by_queue", e.queue_id, e.position)
partial_index("events_by_old_queue", e.old_queue_id, e.position, where=e.old_queue_id.is_not(None))
partial_index("events_of_approvals", e.position, where=e.approval_id.is_not(None))

# Time follows position closely, so one event in a thousand is enough to find a date's part of the log.
MARK_SPACING = 1024
IS_MARK = e.position.bitwise_and(literal_column(str(MARK_SPACING - 1))) == literal_column("0")
partial_index("events_by_time", e.time, e.position, where=IS_MARK)
