"""A page does not read the finished tasks, or other people's approvals, that it leaves out."""

import asyncio
from datetime import UTC, datetime, timedelta
from itertools import count, product

import pytest
from sqlalchemy import text

from benchmarks import seeding, state
from casework.auth.callers import Caller, Role
from casework.store import lists
from casework.store.dialect import Statement
from casework.store.lists import Order, TaskFilter
from casework.tasks.model import OPEN
from casework_server.databases import open_database

TASKS = 5000
ADMIN = Caller("ada", frozenset({Role.ADMIN}))
WORKER = Caller("ana", frozenset({Role.CASE_WORKER}), queues=frozenset({"appeals"}))
LISTS = [
    (ADMIN, TaskFilter(task_type="unheard of")),
    (ADMIN, TaskFilter(task_type="callback", program="tanf")),
    (ADMIN, TaskFilter(is_expedited=True, program="medicaid")),
    (ADMIN, TaskFilter(is_expedited=False)),
    (ADMIN, TaskFilter(priority=frozenset({2, 4}))),
    (ADMIN, TaskFilter(due_before=datetime.now(UTC) - timedelta(days=800))),
    (ADMIN, TaskFilter(due_before=datetime.now(UTC) - timedelta(days=600))),
    (WORKER, TaskFilter()),
    (WORKER, TaskFilter(task_type="approval")),
]
_READ = Statement(
    text("SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname LIKE 'tasks%'")
)


@pytest.fixture(scope="module")
def site(deploy_module):
    site = deploy_module(policy=seeding.POLICY, servers=0)
    cases = seeding.office(TASKS, 20)
    seeding.seed(site, cases, analyze=False, then=lambda service, _: state.add_approvals(service, 1000))
    return site


async def entries_read(site, tx, tasks, after):
    if site.scaled:
        ((before,),) = await tx.fetch(_READ)
        await lists.read_page(tx, tasks, 3, after)
        return (await tx.fetch(_READ))[0][0] - before
    steps = count()
    await lists.read_page(tx, tasks, 3, after)  # newer versions would count preparing it too
    # SQLite counts instructions, of which passing over an entry takes about five.
    tx._connection.set_progress_handler(lambda: next(steps) < 0, 5)
    await lists.read_page(tx, tasks, 3, after)
    return next(steps)


async def test_a_page_reads_a_small_part_of_the_tasks(site):
    for upkeep in ("VACUUM", "ANALYZE"):  # so, without statistics and then with them
        site.sql(upkeep)
        async with open_database(seeding.settings_of(site)) as db:
            for (caller, where), order in product(LISTS, Order):
                tasks = lists.task_list(caller, where, order)
                page, _ = await lists.read_page(db, tasks, 400)
                async with db.transaction() as tx:
                    for after in (None, *map(lists.cursor_of, page[-1:])):
                        assert await entries_read(site, tx, tasks, after) < TASKS / 5, (upkeep, tasks, after)


async def test_a_small_queue_is_read_without_the_other_open_tasks(deploy):
    site = deploy(policy=seeding.POLICY, servers=0)
    await asyncio.to_thread(seeding.seed, site, seeding.office(TASKS, TASKS))
    filters = [TaskFilter(status=OPEN, program=program) for program in (None, "unheard of")]
    async with open_database(seeding.settings_of(site)) as db, db.transaction() as tx:
        for where, order in product(filters, (Order.URGENCY, Order.DEADLINE)):
            assert await entries_read(site, tx, lists.task_list(WORKER, where, order), None) < TASKS / 5
