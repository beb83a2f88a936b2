"""Tables for API keys, webhooks and mail."""

from sqlalchemy import BigInteger, Column, Index, Table, Text

from casework.store.tables.columns import Code, Micros, metadata
from casework.store.tables.records import record_table, revision
from casework.store.tables.tasks import partial_index

api_keys = record_table("api_keys", revision())
notices = record_table("notices", Column("due_at", Micros, nullable=False, index=True))
webhooks = record_table("webhooks", revision())
webhook_secrets = record_table("webhook_secrets")

# How far into the log each webhook's deliveries have been made.
webhook_cursors = Table(
    "webhook_cursors",
    metadata,
    Column("webhook_id", Code, primary_key=True),
    Column("position", BigInteger, nullable=False),
)

deliveries = Table(
    "webhook_deliveries",
    metadata,
    # In this order, or PostgreSQL would read all of a webhook's deliveries to find a few.
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("webhook_id", Code, primary_key=True),
    Column("status", Code, nullable=False),
    Column("waiting_subject", Code),  # set while it is pending
    Column("due_at", Micros),
    Column("delivered_at", Micros),
    Column("doc", Text, nullable=False),
)
d = deliveries.c

Index("deliveries_by_status", d.status, d.webhook_id, d.position)
partial_index(
    "deliveries_by_subject", d.waiting_subject, d.webhook_id, d.position, where=d.waiting_subject.is_not(None)
)
partial_index("deliveries_by_due_time", d.webhook_id, d.due_at, d.position, where=d.due_at.is_not(None))
partial_index("deliveries_by_age", d.delivered_at, where=d.delivered_at.is_not(None))
