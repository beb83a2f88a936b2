"""A made-up state agency, as uneven as `seeding.office` is plain.

It has 24 queues of very different sizes, 30 task types of which some were retired and some are new, six
programs, every priority, and an approval for every twentieth task.
"""

import asyncio
import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from benchmarks import seeding
from casework.approvals.commands import DecideApproval, RequestApproval
from casework.approvals.model import Actor, Decision, Step
from casework.auth.callers import Caller, Role
from casework.tasks.model import REVIEW

QUEUES = ["snap-intake", "general-intake", *(f"county-{n:02}" for n in range(3, 25))]
TYPES = [REVIEW, *(f"type_{n:02}" for n in range(2, 31))]
PROGRAMS = ["snap", "medicaid", "tanf", "chip", "liheap", "refugee"]
PARTNER = "payments"
APPROVERS = seeding.WORKERS[:60]

# Each queue has a group of its own name, and the first two are also open to every worker.
POLICY = "".join(
    f'[[queues]]\nname = "{name}"\ngroups = {[name, *seeding.GROUPS * (place < 2)]}\n'
    for place, name in enumerate(QUEUES)
)


def uneven(chance, choices, skew=1.3):
    return chance.choices(choices, [rank**-skew for rank in range(1, len(choices) + 1)])[0]


def cases(count):
    chance, a_year_ago = random.Random(2), datetime.now(UTC) - timedelta(days=365)
    plain = varied = None
    for case in seeding.office(count):
        if case.story is not plain:
            plain = case.story
            in_use = [REVIEW, *TYPES[1 + (plain.created_at > a_year_ago) :: 2]]
            program = uneven(chance, PROGRAMS)
            varied = plain._replace(
                queue_id=uneven(chance, QUEUES),
                task_type=uneven(chance, in_use),
                program=program,
                is_expedited=program == "snap" and chance.random() < 0.15,
                priority=chance.choices([None, 2, 4], [90, 6, 4])[0],
            )
        yield case._replace(story=varied)


async def add_approvals(service, count):
    """Through the write path, a day's worth at a time over two years. The newest tenth are undecided."""
    chance, partner = random.Random(3), Caller(PARTNER, frozenset({Role.SYSTEM}))
    writer, today, days = service.writer, datetime.now(UTC), min(730, count // 10)
    for age in reversed(range(days)):
        writer = replace(writer, clock=StoppedClock(today - timedelta(days=age * 730 / days)))
        requests = [
            RequestApproval(
                title=f"Payment to the {chance.choice(seeding.SURNAMES)} household",
                steps=(Step("one", (Actor(user=uneven(chance, APPROVERS, 1)),)),),
            )
            for _ in range(count // days)
        ]
        seats = [approval.seats[0] for approval in await writer.execute_many(requests, partner)]
        if age >= days / 10:
            await asyncio.gather(*(approve(writer, seat) for seat in seats))


def approve(writer, seat):
    approver = Caller(seat.user_id, frozenset({Role.CASE_WORKER}))
    return writer.execute(DecideApproval(id=seat.task_id, decision=Decision.APPROVE), approver)


class StoppedClock(NamedTuple):
    time: datetime

    async def read(self, _):
        return self.time


STATE = seeding.Agency("state-", POLICY, cases, lambda service, tasks: add_approvals(service, tasks // 20))
