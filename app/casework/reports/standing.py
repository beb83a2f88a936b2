"""Where open work stands now, by queue and by person. It is counted when asked for, from indexes."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import bindparam, func, literal_column, select, union_all

from casework.auth.callers import Caller, Role
from casework.feed.watches import LiveQuery, Watcher
from casework.service import Service, in_background
from casework.store.dialect import Statement, among
from casework.store.ranges import open_in
from casework.store.tables.columns import NEVER, instant, micros
from casework.store.tables.tasks import t
from casework.store.visibility import Scope, scope_of, viewer_params, visible
from casework.tasks.model import OPEN, WAITING, Status

_REST_SECONDS = 0.25
_TICK_SECONDS = 0.5
_STATES = [status for status in Status if status in OPEN]


class StatusCount(NamedTuple):
    status: Status
    total: int


class Standing(msgspec.Struct):
    id: str  # the queue's or the person's
    counts: dict[Status, int] = {}
    overdue: int = 0
    oldest_created_at: datetime | None = None

    @property
    def open(self) -> int:
        return sum(self.counts.values())

    @property
    def by_status(self) -> list[StatusCount]:
        return [StatusCount(status, self.counts.get(status, 0)) for status in _STATES]

    def add(self, status: str, count: int, overdue: int, oldest: int) -> None:
        self.counts[Status(status)] = count
        self.overdue += overdue
        self.oldest_created_at = min(instant(oldest), self.oldest_created_at or instant(oldest))


def _figures(late_at: Any) -> tuple[Any, ...]:
    now = bindparam("now", type_=t.late_at.type)
    return func.count(), func.count().filter(late_at < now), func.min(t.created_at)


def _in_queues(status: Status) -> Any:
    # The two dates differ only in a wait, and the queue's index holds `deadline`.
    late_at = t.late_at if status in WAITING else t.deadline
    next_late = func.min(late_at).filter(late_at >= bindparam("now", type_=t.late_at.type))
    return (
        select(t.queue_id, literal_column(f"'{status}'"), *_figures(late_at), next_late)
        .where(open_in(among(t.queue_id, "queues"), status))
        .group_by(t.queue_id)
    )


_QUEUES = Statement(union_all(*map(_in_queues, _STATES)))
_PEOPLE = {
    scope: Statement(
        select(t.assigned_to_id, t.status, *_figures(t.late_at))
        .where(t.assigned_to_id.is_not(None), t.is_open, visible(scope))
        .group_by(t.assigned_to_id, t.status)
    )
    for scope in Scope
}


class Summaries(NamedTuple):
    queues: list[Standing]
    true_until: int  # when the next task becomes overdue


def queues_of(service: Service, caller: Caller) -> tuple[str, ...]:
    """Those in which the caller sees every task."""
    return tuple(name for name in service.policy.queues if name in caller.queues)


async def summarise(service: Service, queues: Sequence[str]) -> Summaries:
    now = micros(await service.clock.read(service.db))
    found, true_until = {name: Standing(name) for name in queues}, NEVER
    for row in await service.db.scan(_QUEUES, queues=list(queues), now=now):
        found[row[0]].add(row[1], row[2], row[3], row[4])
        true_until = min(true_until, row[5] or NEVER)
    return Summaries(list(found.values()), true_until)


async def watch_summaries(service: Service, queues: tuple[str, ...]) -> AsyncGenerator[list[Standing]]:
    key, topics = (Summaries, queues), [("queue", name) for name in queues]
    sent = Summaries([], NEVER)

    async def follow_clock() -> None:
        """Becoming overdue need not leave an event."""
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if micros(service.clock.now()) > sent.true_until:
                service.feed.watches[key].reset()

    query = LiveQuery(key, topics, lambda: summarise(service, queues), _REST_SECONDS)
    with Watcher(service.feed, query) as watcher:
        async with in_background([follow_clock()]):
            sent = await watcher.next()
            yield sent.queues
            while True:
                before, sent = sent, await watcher.next()
                if sent.queues != before.queues:
                    yield sent.queues


async def workloads(service: Service, caller: Caller) -> list[Standing]:
    """Those who hold work that the caller may see, and active case workers who hold none. Busiest first."""
    await service.look()
    found = {
        user.id: Standing(user.id)
        for user in service.directory.rows.values()
        if user.active and Role.CASE_WORKER in user.roles
    }
    now = micros(service.clock.now())
    for row in await service.db.scan(_PEOPLE[scope_of(caller)], now=now, **viewer_params(caller)):
        found.setdefault(row[0], Standing(row[0])).add(row[1], row[2], row[3], row[4])
    return sorted(found.values(), key=lambda load: (-load.open, load.id))
