"""The tables."""

from alembic import op

from casework.store.tables import metadata

revision = "0001"
down_revision = None


def upgrade() -> None:
    metadata.create_all(op.get_bind())
    op.execute("INSERT INTO head (id, position, revision) VALUES (1, 0, 0)")
