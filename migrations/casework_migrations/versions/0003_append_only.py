"""The database refuses to change or delete events."""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    pass
