"""`casework backup`."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from casework.errors import SetupError
from casework_server.databases import existing_sqlite
from casework_server.settings import Settings, from_environment


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Copy the embedded database to a new FILE. The server may go on running."""
    settings = from_environment(Settings)
    if settings.database_url:
        raise SetupError("This backs up the embedded database. For PostgreSQL, use pg_dump.")
    source = existing_sqlite(settings)
    if file.exists():
        raise SetupError(f"{file} already exists. A backup never replaces a file.")
    try:
        # Written aside first, so that FILE is either whole or absent.
        with TemporaryDirectory(prefix=".backup-", dir=file.parent) as folder:
            draft = Path(folder) / "casework.db"
            draft.touch(0o600)
            events = _copy(source, draft)
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.rename(file)
    except (OSError, sqlite3.Error) as error:
        raise SetupError(f"Cannot back up {source} to {file}: {getattr(error, 'strerror', error)}.") from None
    click.echo(f"Wrote {file}, with {events:,} events.")


def _copy(source: Path, target: Path) -> int:
    with closing(sqlite3.connect(source, timeout=30)) as live, closing(sqlite3.connect(target)) as copy:
        live.backup(copy)  # in one step: a single snapshot, which holds up no writer
        if copy.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
            raise sqlite3.DatabaseError("the database is damaged")
        return int(copy.execute("SELECT position FROM head").fetchone()[0])
