"""The made-up tasks that Casework shares with its peers. `side_by_side/postgraphile/seed.sql` makes the same.

Of every five, three are pending, one is in progress and one is completed. Even ones are in the busy queue.
"""

import asyncio

from benchmarks.rig.sites import Seeded
from casework.auth.callers import SYSTEM, Caller, Role
from casework.tasks.actions import Action
from casework.tasks.commands import Act
from casework.tasks.creation import CreateTask
from casework_server.settings import Settings, from_environment
from casework_server.wiring import open_service

BUSY_QUEUE = "snap-intake"
_AT_ONCE = 1000


def worker_name(number):
    return f"worker-{number}"


def review(number):
    """The fields of a new task."""
    return {
        "name": f"Application review {number}",
        "description": f"Review the application and verify household income for case {number}",
        "task_type": "application_review",
        "program_type": "medicaid" if number % 2 else "snap",
        "is_expedited": number % 7 == 0,
    }


async def _fill(site, tasks, workers):
    async with open_service(from_environment(Settings, environ=site.env)) as service:
        execute, queues = service.writer.execute, frozenset(service.queues)

        async def make(number):
            task = await execute(CreateTask(**review(number)), SYSTEM)
            if number % 5 >= 3:
                worker = Caller(
                    worker_name(number // 5 % workers), frozenset({Role.CASE_WORKER}), queues=queues
                )
                await execute(Act(id=task.id, action=Action.CLAIM), worker)
                if number % 5 == 4:
                    await execute(Act(id=task.id, action=Action.COMPLETE, outcome="approved"), worker)

        for first in range(0, tasks, _AT_ONCE):
            await asyncio.gather(*map(make, range(first, min(first + _AT_ONCE, tasks))))


def caseload(postgres, tasks, workers, reseed=False):
    def fill(site):
        asyncio.run(_fill(site, tasks, workers))

    return Seeded(postgres, f"caseload-{tasks}-{workers}", fill, reseed)
