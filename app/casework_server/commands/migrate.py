"""`casework migrate`."""

import asyncio

import click

from casework_migrations import REVISIONS
from casework_server.databases import migrate
from casework_server.settings import Settings, from_environment


@click.command("migrate")
def command() -> None:
    """Create the database's tables, or bring them up to date."""
    changed = asyncio.run(migrate(from_environment(Settings)))
    click.echo(f"The database is {'now' if changed else 'already'} at format {REVISIONS[-1]}.")
