"""`casework transfer`."""

import asyncio
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import asyncpg
import click
from msgspec.structs import replace
from sqlalchemy import Boolean, Table

from casework.errors import SetupError
from casework.store.tables import metadata
from casework.store.tables.log import head
from casework_server.databases import existing_sqlite, explained, migrate
from casework_server.settings import Settings, from_environment


@click.command("transfer")
def command() -> None:
    """Copy the embedded database, history and all, into an empty PostgreSQL database.

    It reads from CASEWORK_DATA_DIR and writes to CASEWORK_DATABASE_URL. Stop the server first.
    """
    settings = from_environment(Settings)
    if not settings.database_url:
        raise SetupError("Set CASEWORK_DATABASE_URL to the PostgreSQL database that is to be filled.")
    counts = asyncio.run(_transfer(settings))
    click.echo(f"Copied {counts['tasks']:,} tasks and {counts['events']:,} events to PostgreSQL.")


async def _transfer(settings: Settings) -> dict[str, int]:
    path = existing_sqlite(settings)
    await migrate(replace(settings, database_url=None))
    with closing(_open_alone(path)) as source:
        await migrate(settings)
        with explained(settings):
            target = await asyncpg.connect(settings.database_url, timeout=5)
            try:
                async with target.transaction():
                    await _claim(target)
                    counts = {
                        table.name: await _copy(table, source, target) for table in metadata.sorted_tables
                    }
                    await target.execute(f"ANALYZE {', '.join(counts)}")
                    return counts
            except sqlite3.Error as error:
                raise SetupError(f"Cannot read {path}: {error}. Nothing was copied.") from None
            finally:
                target.terminate()


def _open_alone(path: Path) -> sqlite3.Connection:
    """A server left running would go on to accept work that PostgreSQL never gets."""
    source = sqlite3.connect(path, timeout=1, isolation_level=None)
    try:
        source.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        source.close()
        raise SetupError(f"Cannot have {path} alone ({error}). Stop the server first.") from None
    return source


async def _claim(target: Any) -> None:
    await target.execute(f"LOCK TABLE {', '.join(metadata.tables)}")
    for table in metadata.sorted_tables:
        if table is not head and await target.fetchval(f"SELECT EXISTS (SELECT FROM {table.name})"):
            raise SetupError("The PostgreSQL database has been used already. Transfer into a new one.")
    await target.execute(f"DELETE FROM {head.name}")


async def _copy(table: Table, source: sqlite3.Connection, target: Any) -> int:
    names = table.columns.keys()
    flags = [place for place, column in enumerate(table.columns) if isinstance(column.type, Boolean)]

    def rows() -> Iterator[list[Any]]:
        for row in map(list, source.execute(f"SELECT {', '.join(names)} FROM {table.name}")):
            for place in flags:
                row[place] = None if row[place] is None else bool(row[place])
            yield row

    status = await target.copy_records_to_table(table.name, records=rows(), columns=names)
    return int(status.removeprefix("COPY "))
