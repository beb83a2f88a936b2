"""Database settings that would lose or mangle data are overridden or refused."""

import asyncio
import sqlite3

import pytest
from sqlalchemy import func, select

from casework.store.dialect import Statement
from casework.store.dialect.postgres import Postgres
from casework.store.dialect.sqlite import Sqlite


@pytest.mark.parametrize(("configured", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
async def test_commits_are_durable_whatever_the_servers_default(postgres, configured, used):
    name = postgres.create_database()
    postgres.sql("postgres", f"ALTER DATABASE {name} SET synchronous_commit = {configured}")
    db = await Postgres.connect(postgres.url(name), 2)
    (row,) = await db.fetch(Statement(select(func.current_setting("synchronous_commit"))))
    await db.close()
    assert row[0] == used


@pytest.mark.only("postgres")
def test_a_database_that_cannot_hold_every_name_is_refused(deploy, postgres):
    postgres.sql("postgres", "CREATE DATABASE western TEMPLATE template0 ENCODING 'WIN1252'")
    result = deploy(servers=0).run("migrate", env={"CASEWORK_DATABASE_URL": postgres.url("western")})
    assert result.returncode == 1
    assert "encoding is WIN1252" in result.stderr


async def test_sqlite_writers_take_turns_until_the_commit_has_returned(tmp_path, monkeypatch):
    """The commit's checkpoint runs after SQLite's own lock is free."""
    db, in_thread, seen = Sqlite(tmp_path / "casework.db"), asyncio.to_thread, []
    rival = sqlite3.connect(tmp_path / "casework.lock", timeout=0, isolation_level=None)

    async def commit_then_look(commit):
        await in_thread(commit)
        with pytest.raises(sqlite3.OperationalError) as refused:
            rival.execute("BEGIN IMMEDIATE")
        seen.append(refused.value.sqlite_errorname)

    monkeypatch.setattr(asyncio, "to_thread", commit_then_look)
    async with db.transaction():
        pass
    assert seen == ["SQLITE_BUSY"]
    rival.execute("BEGIN IMMEDIATE")
    rival.close()
    await db.close()
