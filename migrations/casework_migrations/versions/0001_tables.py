"""The first format. It imports nothing from the product, so it means the same however that changes."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text, text
from sqlalchemy.types import TypeEngine

revision = "0001"
down_revision = None

_CODE = Text().with_variant(Text(collation="C"), "postgresql")
_POSITION = BigInteger().with_variant(Integer(), "sqlite")
_URGENCY = "priority deadline created_at id"
_FILTERS = "task_type programs is_expedited is_breached is_unassigned"

_NUMBER = "(SELECT number FROM search_keys WHERE task_id = new.task_id)"
# Each database's own full-text index, over `task_words`.
_SEARCH = {
    # Every search reads the list of entries not yet merged in, so it is kept short.
    "postgresql": [
        "CREATE INDEX search_index ON task_words USING gin (CAST(words AS tsvector)) "
        "WITH (gin_pending_list_limit = 1024)"
    ],
    "sqlite": [
        # FTS5 knows rows by number, and only a declared key keeps its number through a VACUUM.
        "CREATE TABLE search_keys (number INTEGER PRIMARY KEY, task_id TEXT NOT NULL UNIQUE)",
        "CREATE VIRTUAL TABLE search_index USING fts5"
        "(words, content='', detail=none, columnsize=0, tokenize=ascii)",
        """CREATE TRIGGER search_insert AFTER INSERT ON task_words BEGIN
            INSERT INTO search_keys (task_id) VALUES (new.task_id);
            INSERT INTO search_index (rowid, words) VALUES (last_insert_rowid(), new.words);
        END""",
        f"""CREATE TRIGGER search_update AFTER UPDATE ON task_words BEGIN
            INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', {_NUMBER}, old.words);
            INSERT INTO search_index (rowid, words) VALUES ({_NUMBER}, new.words);
        END""",
    ],
}

_MESSAGE = "'The event log is append-only.'"
_REFUSE = f"BEGIN SELECT RAISE(ABORT, {_MESSAGE}); END"
_APPEND_ONLY = {
    "sqlite": [
        f"CREATE TRIGGER events_no_update BEFORE UPDATE ON events {_REFUSE}",
        f"CREATE TRIGGER events_no_delete BEFORE DELETE ON events {_REFUSE}",
        # INSERT OR REPLACE deletes without running delete triggers.
        "CREATE TRIGGER events_no_replace BEFORE INSERT ON events"
        f" WHEN EXISTS (SELECT 1 FROM events WHERE position = NEW.position) {_REFUSE}",
    ],
    "postgresql": [
        "CREATE FUNCTION refuse_event_change() RETURNS trigger LANGUAGE plpgsql"
        f" AS $$ BEGIN RAISE EXCEPTION {_MESSAGE}; END $$",
        "CREATE TRIGGER events_no_change BEFORE UPDATE OR DELETE ON events"
        " FOR EACH ROW EXECUTE FUNCTION refuse_event_change()",
        "CREATE TRIGGER events_no_truncate BEFORE TRUNCATE ON events"
        " FOR EACH STATEMENT EXECUTE FUNCTION refuse_event_change()",
        # Or a session could pass them by with session_replication_role.
        "ALTER TABLE events ENABLE ALWAYS TRIGGER events_no_change, ENABLE ALWAYS TRIGGER events_no_truncate",
    ],
}


def upgrade() -> None:
    _create_tables()
    _create_indexes()
    dialect = op.get_bind().dialect.name
    for statement in (*_SEARCH[dialect], *_APPEND_ONLY[dialect]):
        op.execute(statement)
    op.execute("INSERT INTO head (id, position, revision) VALUES (1, 0, 0)")


def _create_tables() -> None:
    _records("api_keys", Column("revision", BigInteger, nullable=False))
    _records("applications")
    op.create_table("approval_viewers", _key("approval_id"), _key("badge"))
    _records("approvals", Column("due_at", BigInteger))
    op.create_table(
        "events",
        _key("position", _POSITION),
        Column("time", BigInteger, nullable=False),
        Column("subject", _CODE, nullable=False),
        Column("type", _CODE, nullable=False),
        Column("queue_id", _CODE),
        Column("old_queue_id", _CODE),
        Column("approval_id", _CODE),
        Column("hash", _CODE, nullable=False),
        Column("doc", Text, nullable=False),
    )
    op.create_table(
        "head",
        _key("id", Integer()),
        Column("position", BigInteger, nullable=False),
        Column("revision", BigInteger, nullable=False),
        Column("is_sandbox", Boolean),
        Column("sandbox_now", BigInteger),
    )
    _records("notices", Column("due_at", BigInteger, nullable=False))
    _records("policies")
    _records("queues")
    _records("receipts")
    _records("replies", Column("created_at", BigInteger, nullable=False))
    op.create_table(
        "task_words",
        _key("task_id"),
        Column("lot", BigInteger, nullable=False),
        Column("words", Text, nullable=False),
        sqlite_with_rowid=False,
    )
    _records(
        "tasks",
        Column("status", _CODE, nullable=False),
        Column("is_open", Boolean, nullable=False),
        Column("priority", Integer, nullable=False),
        Column("deadline", BigInteger, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("due_at", BigInteger),
        Column("queue_id", _CODE),
        Column("assigned_to_id", _CODE),
        Column("group_name", _CODE),
        Column("approval_id", _CODE),
        Column("subject_id", _CODE),
        Column("task_type", _CODE),
        Column("programs", _CODE, nullable=False),
        Column("is_expedited", Boolean, nullable=False),
        Column("is_breached", Boolean, nullable=False),
        Column("is_unassigned", Boolean, nullable=False),
        Column("is_warned", Boolean, nullable=False),
        Column("late_at", BigInteger, nullable=False),
        Column("statutory_deadline", BigInteger),
        Column("claimed_at", BigInteger),
        Column("finished_at", BigInteger),
        Column("chain", _CODE, nullable=False),
    )
    _records("timer_failures")
    _records("users", Column("revision", BigInteger, nullable=False))
    op.create_table("webhook_cursors", _key("webhook_id"), Column("position", BigInteger, nullable=False))
    op.create_table(
        "webhook_deliveries",
        _key("position", BigInteger()),
        _key("webhook_id"),
        Column("status", _CODE, nullable=False),
        Column("waiting_subject", _CODE),
        Column("due_at", BigInteger),
        Column("delivered_at", BigInteger),
        Column("doc", Text, nullable=False),
    )
    _records("webhook_secrets")
    _records("webhooks", Column("revision", BigInteger, nullable=False))


def _create_indexes() -> None:
    _index("ix_api_keys_revision", "api_keys", "revision")
    _index("ix_approvals_due_at", "approvals", "due_at")
    _index("events_by_old_queue", "events", "old_queue_id position", "old_queue_id IS NOT NULL")
    _index("events_of_approvals", "events", "position", "approval_id IS NOT NULL")
    _index("events_by_queue", "events", "queue_id position")
    _index("events_by_subject", "events", "subject position")
    _index("events_by_time", "events", "time position", "position & 1023 = 0")
    _index("events_by_type", "events", "type position")
    _index("ix_notices_due_at", "notices", "due_at")
    _index("ix_replies_created_at", "replies", "created_at")
    _index("task_words_sample", "task_words", "lot", "lot < 8388608")
    _index(
        "tasks_adrift",
        "tasks",
        f"{_URGENCY} status queue_id {_FILTERS}",
        "is_unassigned AND status != 'pending'",
        "is_unassigned = 1 AND status != 'pending'",
    )
    _index(
        "tasks_breached",
        "tasks",
        f"{_URGENCY} status queue_id {_FILTERS}",
        "is_breached = true",
        "is_breached = 1",
    )
    _index("tasks_by_age", "tasks", f"status created_at id queue_id priority deadline {_FILTERS}")
    _index("tasks_by_approval", "tasks", "approval_id", "approval_id IS NOT NULL")
    _index("tasks_by_finish", "tasks", "finished_at created_at", "finished_at IS NOT NULL")
    _index("tasks_by_group", "tasks", "group_name is_open", "group_name IS NOT NULL")
    _index("tasks_by_queue", "tasks", f"queue_id status {_URGENCY} {_FILTERS}")
    _index("tasks_by_status", "tasks", f"status {_URGENCY} queue_id {_FILTERS}")
    _index("tasks_by_subject", "tasks", "subject_id", "subject_id IS NOT NULL")
    _index("tasks_by_timer", "tasks", "due_at", "due_at IS NOT NULL")
    _index(
        "tasks_held",
        "tasks",
        f"assigned_to_id {_URGENCY} status late_at queue_id approval_id",
        "assigned_to_id IS NOT NULL AND is_open",
        "assigned_to_id IS NOT NULL AND is_open = 1",
    )
    _index(
        "tasks_of_approvals",
        "tasks",
        f"{_URGENCY} status queue_id {_FILTERS} approval_id",
        "approval_id IS NOT NULL",
    )
    _index(
        "tasks_once_held",
        "tasks",
        f"assigned_to_id {_URGENCY} status queue_id {_FILTERS}",
        "assigned_to_id IS NOT NULL AND NOT is_open",
        "assigned_to_id IS NOT NULL AND is_open = 0",
    )
    _index("ix_users_revision", "users", "revision")
    _index("deliveries_by_age", "webhook_deliveries", "delivered_at", "delivered_at IS NOT NULL")
    _index("deliveries_by_due_time", "webhook_deliveries", "webhook_id due_at position", "due_at IS NOT NULL")
    _index("deliveries_by_status", "webhook_deliveries", "status webhook_id position")
    _index(
        "deliveries_by_subject",
        "webhook_deliveries",
        "waiting_subject webhook_id position",
        "waiting_subject IS NOT NULL",
    )
    _index("ix_webhooks_revision", "webhooks", "revision")


def _key(name: str, type_: TypeEngine[Any] = _CODE) -> Column[Any]:
    return Column(name, type_, primary_key=True, autoincrement=False)


def _records(name: str, *columns: Column[Any]) -> None:
    op.create_table(name, _key("id"), *columns, Column("doc", Text, nullable=False))


def _index(name: str, table: str, columns: str, where: str = "", on_sqlite: str = "") -> None:
    """SQLite uses a partial index only if a query spells its condition the same way."""
    conditions: dict[str, Any] = {"postgresql_where": text(where), "sqlite_where": text(on_sqlite or where)}
    op.create_index(name, table, columns.split(), **(conditions if where else {}))
