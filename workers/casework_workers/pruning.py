"""Deleting what is no longer needed: old idempotency records, and whatever else is handed in."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from sqlalchemy import bindparam, delete, select

from casework.service import Service
from casework.store.dialect import Database, Statement, among
from casework.store.tables.columns import micros
from casework.store.tables.records import replies
from casework_workers.duties import Duty

# Deletes one batch of what is old at the given time, and says how many rows that was.
Pruner = Callable[[Database, datetime], Awaitable[int]]

_EVERY = timedelta(minutes=1)
_OLD = replies.c.created_at < bindparam("before")
_OLDEST = Statement(select(replies.c.id).where(_OLD).order_by(replies.c.created_at).limit(500))
# The age is checked again, in case another process pruned a key that has been used afresh since.
_DELETE = Statement(delete(replies).where(among(replies.c.id, "ids"), _OLD))


class Prune(Duty):
    name = "prune"

    def __init__(self, service: Service, keep_replies: timedelta, *others: Pruner) -> None:
        self._service = service
        self._keep_replies = keep_replies
        self._pruners = (self._prune_replies, *others)
        self._last_run: datetime | None = None

    async def due_in(self) -> float | None:
        # Either way, since a sandbox's clock may be set back.
        is_recent = self._last_run and abs(self._service.clock.now() - self._last_run) < _EVERY
        return None if is_recent else -_EVERY.total_seconds()

    async def run(self) -> int:
        db = self._service.db
        now = await self._service.clock.read(db)
        total = 0
        for prune in self._pruners:
            while count := await prune(db, now):
                total += count
        self._last_run = now
        return total

    async def _prune_replies(self, db: Database, now: datetime) -> int:
        before = micros(now - self._keep_replies)
        ids = [row[0] for row in await db.fetch(_OLDEST, before=before)]
        if ids:
            async with db.transaction() as tx:
                await tx.fetch(_DELETE, ids=ids, before=before)
        return len(ids)
