"""A made-up state agency, as uneven as `seeding.office` is plain.

It has 24 queues of very different sizes, 30 task types of which some were retired and some are new, six
programs, every priority, and an approval for every twentieth task.
"""

import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from benchmarks import seeding
from casework.approvals.commands import DecideApproval, RequestApproval
from casework.approvals.model import Actor, Decision, Step
from casework.auth.callers import Caller, Role
from casework.errors import Refusal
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
    """Through the write path, so they are all new. Nine in ten are decided."""
    chance, partner = random.Random(3), Caller(PARTNER, frozenset({Role.SYSTEM}))
    approvers = [uneven(chance, APPROVERS, 1) for _ in range(count)]
    requests = [
        RequestApproval(
            title=f"Payment to the {chance.choice(seeding.SURNAMES)} household",
            steps=(Step("one", (Actor(user=approver),)),),
        )
        for approver in approvers
    ]
    decisions = defaultdict(list)
    for approval in await service.writer.execute_many(requests, partner):
        if chance.random() < 0.9:
            (seat,) = approval.seats
            decisions[seat.user_id].append(DecideApproval(id=seat.task_id, decision=Decision.APPROVE))
    for approver, commands in decisions.items():
        results = await service.writer.execute_many(commands, Caller(approver, frozenset({Role.CASE_WORKER})))
        assert not any(isinstance(result, Refusal) for result in results)


STATE = seeding.Agency("state-", POLICY, cases, lambda service, tasks: add_approvals(service, tasks // 20))
