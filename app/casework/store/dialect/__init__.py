"""All that differs between SQLite and PostgreSQL.

Statements are written in SQLAlchemy Core, compiled once for each dialect and run on the bare driver.
"""

from casework.store.dialect.base import Connection, Database, Row, Statement, among

__all__ = ["Connection", "Database", "Row", "Statement", "among"]
