"""The tables. Each thing is stored whole, as JSON in `doc`; the other columns exist to find it."""

from casework.store.tables import bins, log, partners, records, search, tasks
from casework.store.tables.columns import metadata

__all__ = ["bins", "log", "metadata", "partners", "records", "search", "tasks"]
