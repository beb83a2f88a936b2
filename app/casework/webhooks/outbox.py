"""One webhook's deliveries: making them from the log, leasing them to senders, and noting how they went.

Every change to them is made under the webhook's lock, in a transaction that waits for no endpoint.
"""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from random import uniform
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlalchemy import Integer, bindparam, func, select

from casework.store.dialect import Connection, Database, Statement, among
from casework.store.ids import new_id
from casework.store.tables.columns import micros
from casework.store.tables.log import e
from casework.store.tables.partners import d, deliveries, webhook_cursors
from casework.webhooks.model import Answer, Delivery, DeliveryStatus, subject_of

_REPLAY_BATCH = 500
_LIMIT = bindparam("limit", type_=Integer)
_OWN = d.webhook_id == bindparam("webhook_id")
_AMONG_THEM_OWN = d.webhook_id.concat("") == bindparam("webhook_id")  # cannot tempt the planner
_WAITING = (among(d.waiting_subject, "subjects"), d.waiting_subject.is_not(None), _AMONG_THEM_OWN)

_STORED = select(webhook_cursors.c.position).where(webhook_cursors.c.webhook_id == bindparam("webhook_id"))
_CREATED = select(func.min(e.position)).where(e.subject == bindparam("subject"))
_CURSOR = Statement(select(func.coalesce(_STORED.scalar_subquery(), _CREATED.scalar_subquery())))
_BY_POSITION = Statement(select(d.doc).where(among(d.position, "positions"), _AMONG_THEM_OWN))
_FIRST_WAITING = Statement(
    select(d.waiting_subject, func.min(d.position)).where(*_WAITING).group_by(d.waiting_subject)
)
_DUE = Statement(
    select(d.doc)
    .where(_OWN, d.due_at.is_not(None), d.due_at <= bindparam("now"))
    .order_by(d.due_at, d.position)
    .limit(_LIMIT)
)
_WITH_STATUS = Statement(
    select(d.doc)
    .where(d.status == bindparam("status"), _OWN, d.position > bindparam("after"))
    .order_by(d.position)
    .limit(_LIMIT)
)
_decode = msgspec.json.Decoder(Delivery).decode


def _row(delivery: Delivery) -> tuple[Any, ...]:
    status = delivery.status
    return (
        delivery.position,
        delivery.webhook_id,
        status.value,
        delivery.subject if status is DeliveryStatus.PENDING else None,
        micros(delivery.due_at),
        micros(delivery.attempted_at) if status is DeliveryStatus.DELIVERED else None,
        msgspec.json.encode(delivery).decode(),
    )


class Outbox:
    def __init__(self, db: Database, webhook_id: str) -> None:
        self._db = db
        self._id = webhook_id
        self._has_cursor = False  # until one is stored, a new webhook would always look due

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[Connection]:
        async with self._db.transaction() as tx:
            await tx.lock([f"outbox:{self._id}"])
            yield tx

    async def cursor(self, source: Connection | Database) -> int:
        """At first, the place in the log where the webhook was created."""
        (row,) = await source.fetch(_CURSOR, webhook_id=self._id, subject=subject_of(self._id))
        return int(row[0])

    async def add(self, tx: Connection, new: Sequence[Delivery], after: int, through: int) -> None:
        """Take the deliveries for a stretch of the log, unless another process got there first."""
        if (through > after or not self._has_cursor) and await self.cursor(tx) == after:
            await self._enqueue(tx, new)
            await tx.put(webhook_cursors, [(self._id, through)])
        self._has_cursor = True

    async def lease(self, tx: Connection, most: int, seconds: float) -> list[Delivery]:
        now = datetime.now(UTC)
        due = await self._read(tx, _DUE, now=micros(now), limit=most)
        leased = [replace(one, lease=new_id(), due_at=now + timedelta(seconds=seconds)) for one in due]
        await self._put(tx, leased)
        return leased

    async def settle(
        self, tx: Connection, answers: Sequence[tuple[Delivery, Answer]], retry_seconds: Sequence[float]
    ) -> None:
        if not answers:
            return
        now = datetime.now(UTC)
        stored = await self._read(tx, _BY_POSITION, positions=[sent.position for sent, _ in answers])
        held = {one.lease for one in stored}  # one whose lease ran out is now another sender's to settle
        settled = [_after(sent, answer, now, retry_seconds) for sent, answer in answers if sent.lease in held]
        await self._put(tx, settled)
        freed = [one.subject for one in settled if one.status is not DeliveryStatus.PENDING]
        if following := await self._first_waiting(tx, freed):
            found = await self._read(tx, _BY_POSITION, positions=list(following.values()))
            await self._put(tx, [replace(one, due_at=now) for one in found])

    async def replay(self, positions: Sequence[int] | None) -> int:
        """Queue these failed deliveries afresh, or all that have failed. Returns how many."""
        count = after = 0
        while True:
            async with self.locked() as tx:
                if positions is None:
                    status = DeliveryStatus.FAILED.value
                    found = await self._read(
                        tx, _WITH_STATUS, status=status, after=after, limit=_REPLAY_BATCH
                    )
                else:
                    found = await self._read(tx, _BY_POSITION, positions=list(positions))
                failed = [one for one in found if one.status is DeliveryStatus.FAILED]
                await self._enqueue(
                    tx, [replace(one, status=DeliveryStatus.PENDING, attempts=0) for one in failed]
                )
            count += len(failed)
            if positions is not None or len(found) < _REPLAY_BATCH:
                return count
            after = found[-1].position

    async def page(self, status: DeliveryStatus | None, after: int, limit: int) -> list[Delivery]:
        found: dict[int, Delivery] = {}
        for wanted in [status] if status else DeliveryStatus:
            some = await self._read(self._db, _WITH_STATUS, status=wanted.value, after=after, limit=limit)
            found |= {one.position: one for one in some}
        return [found[position] for position in sorted(found)[:limit]]

    async def _enqueue(self, tx: Connection, pending: Sequence[Delivery]) -> None:
        now = datetime.now(UTC)
        busy = set(await self._first_waiting(tx, {one.subject for one in pending}))
        queued = []
        for one in sorted(pending, key=lambda one: one.position):
            queued.append(one if one.subject in busy else replace(one, due_at=now))
            busy.add(one.subject)
        await self._put(tx, queued)

    async def _first_waiting(self, tx: Connection, subjects: Iterable[str]) -> dict[str, int]:
        wanted = list(subjects)
        rows = await tx.fetch(_FIRST_WAITING, webhook_id=self._id, subjects=wanted) if wanted else ()
        return {row[0]: row[1] for row in rows}

    async def _read(
        self, source: Connection | Database, statement: Statement, **params: Any
    ) -> list[Delivery]:
        return [_decode(row[0]) for row in await source.fetch(statement, webhook_id=self._id, **params)]

    async def _put(self, tx: Connection, changed: Sequence[Delivery]) -> None:
        await tx.put(deliveries, [_row(one) for one in changed])


def _after(sent: Delivery, answer: Answer, now: datetime, retry_seconds: Sequence[float]) -> Delivery:
    status, due_at = DeliveryStatus.DELIVERED, None
    if answer.error is not None:
        status = DeliveryStatus.FAILED
        if sent.attempts < len(retry_seconds):
            # Spread out, so that what failed together does not all come back together.
            wait = max(retry_seconds[sent.attempts] * uniform(1, 1.1), answer.retry_after)
            status, due_at = DeliveryStatus.PENDING, now + timedelta(seconds=wait)
    return replace(
        sent,
        status=status,
        due_at=due_at,
        lease=None,
        attempts=sent.attempts + 1,
        attempted_at=now,
        response_status=answer.status,
        error=answer.error,
    )
