"""Opening and migrating the database that the settings name, with one-line errors."""

import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

import asyncpg
from sqlalchemy import column, select, table
from sqlalchemy.exc import DBAPIError

from casework.errors import SetupError, Unavailable
from casework.service import in_background
from casework.store.dialect import Database, Statement
from casework.store.dialect.postgres import Postgres
from casework.store.dialect.sqlite import Sqlite
from casework_migrations import REVISIONS
from casework_server.settings import Settings
from casework_server.watchdog import Watchdog

_REVISION = Statement(select(column("version_num")).select_from(table("alembic_version")))


@contextmanager
def explained(settings: Settings) -> Iterator[None]:
    name = (
        "PostgreSQL at CASEWORK_DATABASE_URL"
        if settings.database_url
        else f"the database {settings.sqlite_path}"
    )
    try:
        yield
    except (
        OSError,
        ValueError,
        OverflowError,
        asyncpg.PostgresError,
        asyncpg.InterfaceError,
        sqlite3.Error,
        DBAPIError,
        Unavailable,
    ) as error:
        cause = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
        raise SetupError(f"Cannot use {name}: {cause or 'it did not answer in time'}") from None


@asynccontextmanager
async def _connected(settings: Settings) -> AsyncIterator[Database]:
    db: Database
    loops = []
    with explained(settings):
        if settings.database_url:
            watchdog = Watchdog(settings.database_url)
            db = await Postgres.connect(
                settings.database_url, settings.database_connections, watchdog.connect
            )
            loops.append(watchdog.run())
        else:
            db = Sqlite(settings.sqlite_path)
    try:
        async with in_background(loops):
            yield db
    finally:
        await db.close()


async def _is_current(db: Database) -> bool:
    try:
        rows = await db.fetch(_REVISION)
    except (asyncpg.UndefinedTableError, sqlite3.OperationalError):
        return False
    if rows and rows[0][0] not in REVISIONS:
        raise SetupError(f"The database has format {rows[0][0]}, which needs a newer Casework than this.")
    return bool(rows) and rows[0][0] == REVISIONS[-1]


def existing_sqlite(settings: Settings) -> Path:
    if not settings.sqlite_path.exists():
        raise SetupError(f"There is no database at {settings.sqlite_path}. Check CASEWORK_DATA_DIR.")
    return settings.sqlite_path


async def migrate(settings: Settings) -> bool:
    """Returns whether there was anything to do."""
    with explained(settings):
        if not settings.database_url:
            settings.make_data_dir()
            settings.sqlite_path.touch(0o600)
        async with _connected(settings) as db:
            if await _is_current(db):
                if not settings.database_url:  # a copy made by VACUUM INTO or from a dump has lost the mode
                    with closing(sqlite3.connect(settings.sqlite_path)) as file:
                        file.execute("PRAGMA journal_mode=WAL")
                return False
        from casework_migrations import upgrade  # slow to import, and seldom needed

        if settings.database_url:
            await upgrade.upgrade_postgres(settings.database_url)
        else:
            upgrade.upgrade_sqlite(settings.sqlite_path)
        return True


@asynccontextmanager
async def open_database(settings: Settings, *, create: bool = False) -> AsyncIterator[Database]:
    """SQLite is migrated on the way. `create` allows for there being none yet."""
    if not settings.database_url:
        if not create:
            existing_sqlite(settings)
        await migrate(settings)
    async with _connected(settings) as db:
        with explained(settings):
            if not await _is_current(db):
                raise SetupError("The database is not migrated. Run `casework migrate`.")
        yield db
