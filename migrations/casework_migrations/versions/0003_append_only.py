"""The database refuses to change or delete events."""

from alembic import op

revision = "0003"
down_revision = "0002"

_MESSAGE = "'The event log is append-only.'"
_REFUSE = f"BEGIN SELECT RAISE(ABORT, {_MESSAGE}); END"
_STATEMENTS = {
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
    for statement in _STATEMENTS[op.get_bind().dialect.name]:
        op.execute(statement)
