"""Plays the demo's stories against a sandbox, moving its clock from some weeks ago up to now."""

import asyncio
from bisect import bisect_left
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from random import Random

from casework.deadlines.calendar import ClockKind
from casework.deadlines.durations import parse_duration
from casework.store.sandbox import set_clock
from casework_server import demo_cases
from casework_server.demo_cases import HISTORY_DAYS, Case, Step
from casework_server.demo_office import PEOPLE, Office

_TICK = parse_duration("PT97M", "tick")


async def seed(office: Office) -> None:
    now = datetime.now(UTC).replace(second=0, microsecond=0)
    ticks = _working_times(office, now - timedelta(days=HISTORY_DAYS), now)
    await set_clock(office.service.writer, ticks[0])
    for person in PEOPLE.values():
        if person.role != "system":
            await office.must("ada", "setUser", id=person.id, name=person.name, roles=[person.role.upper()])
    for person in PEOPLE.values():
        if person.supervisor_id:
            await office.must("ada", "setUser", id=person.id, supervisorId=person.supervisor_id)

    cases = [*demo_cases.everyday_cases(Random(7)), *demo_cases.featured_cases()]
    await _play(office, sorted(cases, key=lambda case: -case.age), ticks)

    for requester, request in demo_cases.approvals():
        await office.must(requester, "requestApproval", **request)
    away = {"start": now - timedelta(hours=1), "end": now + timedelta(days=5), "reason": "Training"}
    await office.must("sam", "addAbsence", userId="eli", delegateId="dev", **away)


def _working_times(office: Office, start: datetime, now: datetime) -> list[datetime]:
    """Instants in office hours, and then now. All that happens at one of them shares a transaction."""
    times = []
    while (start := office.service.policy.calendar.add(start, _TICK, ClockKind.BUSINESS)) < now:
        times.append(start)
    return [*times, now]


async def _play(office: Office, cases: list[Case], ticks: list[datetime]) -> None:
    now = ticks[-1]
    agenda: dict[int, dict[int, list[Step]]] = defaultdict(lambda: defaultdict(list))
    for number, case in enumerate(cases):
        time = now - timedelta(days=case.age)
        given = demo_cases.task_input(number, case.kind) | {"filedAt": time}
        for step in [Step(0, "intake", "createTask", given), *case.steps]:
            time += timedelta(days=step.after)
            agenda[bisect_left(ticks, time)][number].append(step)

    ids: dict[int, str] = {}

    async def take(number: int, steps: list[Step]) -> None:
        for step in steps:
            if number in ids:
                # A timer may have escalated the task first. Then, as in life, the step is refused.
                await office.do(step.who, step.mutation, id=ids[number], **step.given)
            else:
                created = await office.must(step.who, step.mutation, "task { id }", **step.given)
                ids[number] = created["task"]["id"]

    for index, tick in enumerate(ticks):
        await set_clock(office.service.writer, tick)
        await asyncio.gather(*(take(number, steps) for number, steps in agenda[index].items()))
