"""Bringing a database to the newest format."""

import sqlite3
from contextlib import closing
from pathlib import Path

import asyncpg
from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.ext.asyncio import create_async_engine


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "casework_migrations:.")
    return config


def upgrade_sqlite(path: Path) -> None:
    with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as file:
        file.execute("PRAGMA journal_mode=WAL")
        with create_engine("sqlite://", creator=lambda: file, poolclass=NullPool).begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")  # all or nothing, and one process at a time
            command.upgrade(alembic_config(connection), "head")


async def upgrade_postgres(url: str) -> None:
    opened = await asyncpg.connect(url, timeout=5)

    async def use_opened() -> object:
        return opened

    engine = create_async_engine("postgresql+asyncpg://", async_creator=use_opened, poolclass=NullPool)
    async with engine.connect() as connection:
        await connection.exec_driver_sql("SELECT pg_advisory_xact_lock(1129534283)")  # one process at a time
        await connection.run_sync(lambda plain: command.upgrade(alembic_config(plain), "head"))
        await connection.commit()
        await opened.execute("VACUUM tasks")  # until then, lists must look at every row that was rewritten
