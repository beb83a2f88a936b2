"""Format 0002 puts the tasks that 0001 stored into the bins that they would be given today."""

import asyncio
from datetime import timedelta

import asyncpg
from alembic import command
from sqlalchemy import NullPool, create_engine
from sqlalchemy.ext.asyncio import create_async_engine

from casework.store.tables.tasks import t
from casework_migrations.upgrade import alembic_config
from harness import START, bring_to


async def create_first_format(site):
    def upgrade(connection):
        command.upgrade(alembic_config(connection), "0001")

    if site.scaled:
        url = site.env["CASEWORK_DATABASE_URL"]
        engine = create_async_engine(
            "postgresql+asyncpg://", async_creator=lambda: asyncpg.connect(url), poolclass=NullPool
        )
        async with engine.begin() as connection:
            await connection.run_sync(upgrade)
    else:
        site.data_dir.mkdir()
        with create_engine(
            f"sqlite:///{site.data_dir}/casework.db", poolclass=NullPool
        ).begin() as connection:
            upgrade(connection)


def test_finished_tasks_are_sorted_into_bins(deploy):
    new, old = deploy(clock=START), deploy(servers=0, migrated=False)
    for status in ("PENDING", "COMPLETED", "CANCELLED"):
        bring_to(new, status)
        bring_to(new, status, taskType="renovación", programType="tanf")
        bring_to(new, status, taskType="application_review", programType="snap", isExpedited=True)
    late = new.system().create("id", slaDeadline=START - timedelta(days=1))
    new.supervisor().do("cancel", late, "id", reason="Made up")
    steps = [{"id": "one", "approvers": [{"user": "ana"}], "timeout": "P1D"}]
    new.system().mutate("requestApproval", "approval { id }", title="Made up", steps=steps)
    new.advance(days=2)

    asyncio.run(create_first_format(old))
    names = [name for name in t.keys() if name != "bin_id"]  # noqa: SIM118
    places = ", ".join(f"${place}" for place in range(1, len(names) + 1))
    for row in new.sql(f"SELECT {', '.join(names)} FROM tasks"):
        old.sql(f"INSERT INTO tasks VALUES ({places})", *row)
    old.run("migrate", check=True)

    assert len(old.sql("SELECT id FROM task_bins")) == 8
    for table in ("task_bins", "tasks"):
        assert old.sql(f"SELECT * FROM {table} ORDER BY id") == new.sql(f"SELECT * FROM {table} ORDER BY id")
