"""Alembic migrations for both databases."""

from pathlib import Path

# Each file in versions/ starts with its revision. Reading the names spares most commands importing Alembic.
REVISIONS = sorted(
    path.name.partition("_")[0] for path in (Path(__file__).parent / "versions").glob("[0-9]*.py")
)
