"""Each database's own full-text index, over `task_words`."""

from alembic import op

revision = "0002"
down_revision = "0001"

_NUMBER = "(SELECT number FROM search_keys WHERE task_id = new.task_id)"
_DDL = {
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


def upgrade() -> None:
    for statement in _DDL[op.get_bind().dialect.name]:
        op.execute(statement)
