"""Finding due timers and firing them in batches."""

import asyncio
import logging
from datetime import datetime, timedelta

from msgspec import Struct
from sqlalchemy import Table, bindparam, delete, func, select, update

from casework.approvals.commands import FireApprovalTimer
from casework.auth.callers import SYSTEM
from casework.errors import Unavailable, not_found
from casework.store.dialect import Connection, Database, Statement, among
from casework.store.records import Shelf
from casework.store.tables.columns import instant, micros
from casework.store.tables.records import approvals, timer_failures
from casework.store.tables.tasks import tasks
from casework.store.writer import Job, Writer
from casework.tasks.firing import FireTimers

log = logging.getLogger(__name__)

# A timer that fails is tried again after each of these, then set aside for an admin.
RETRY_AFTER = (timedelta(seconds=1), timedelta(seconds=5))


class TimerFailure(Struct, frozen=True):
    id: str  # the task's or approval's
    is_approval: bool
    attempts: int
    error: str
    failed_at: datetime

    @property
    def is_set_aside(self) -> bool:
        return self.attempts > len(RETRY_AFTER)


class _Source:
    """A table with a `due_at`, and the command that fires one of its rows."""

    def __init__(self, table: Table, command: type[FireTimers | FireApprovalTimer], batch: int) -> None:
        c = table.c
        self.command = command
        due = select(c.id).where(c.due_at <= bindparam("now")).order_by(c.due_at).limit(batch)
        # An approval is locked by name before its tasks, so it cannot be locked by being picked.
        self.due = Statement(due.with_for_update(skip_locked=True) if table is tasks else due)
        self.first = select(func.min(c.due_at)).where(c.due_at.is_not(None)).scalar_subquery()
        still_due = update(table).where(c.id == bindparam("row_id"), c.due_at <= bindparam("now"))
        self.postpone = Statement(still_due.values(due_at=bindparam("retry_at")))


_TASKS = _Source(tasks, FireTimers, 250)
_APPROVALS = _Source(approvals, FireApprovalTimer, 100)
_FIRST_DUE = Statement(select(_TASKS.first, _APPROVALS.first))
_FAILURES = Shelf(TimerFailure, timer_failures)
_ALL_FAILURES = Statement(select(timer_failures.c.doc).order_by(timer_failures.c.id).limit(1000))
_FORGET = Statement(delete(timer_failures).where(among(timer_failures.c.id, "ids")))


async def first_due(db: Database) -> datetime | None:
    (row,) = await db.fetch(_FIRST_DUE)
    times = [time for time in (row[0], row[1]) if time is not None]
    return instant(min(times)) if times else None


async def fire_due(writer: Writer, lanes: int = 1) -> int:
    """Fire what is due and not being fired elsewhere. Returns how many tasks and approvals that was."""

    async def drain() -> int:
        total = 0
        while count := await _fire_batch(writer, _TASKS) + await _fire_batch(writer, _APPROVALS):
            total += count
        return total

    # In a flood, one batch is decided while the database writes the other.
    drains = [asyncio.create_task(drain()) for _ in range(lanes)]
    try:
        return sum(await asyncio.gather(*drains))
    finally:
        for task in drains:
            task.cancel()


async def _fire_batch(writer: Writer, source: _Source) -> int:
    ids: list[str] = []

    async def pick(tx: Connection) -> list[Job]:
        ids.extend(row[0] for row in await tx.fetch(source.due, now=micros(await writer.clock.read(tx))))
        return [Job(source.command(id=row_id), SYSTEM) for row_id in ids]

    jobs: list[Job] = []
    await writer.commit(jobs, pick)
    await _note_outcomes(writer, source, dict(zip(ids, jobs, strict=True)))
    return len(ids)


async def _note_outcomes(writer: Writer, source: _Source, jobs: dict[str, Job]) -> None:
    errors = {row_id: job.outcome for row_id, job in jobs.items() if isinstance(job.outcome, Exception)}
    for error in errors.values():
        if isinstance(error, Unavailable):
            raise error
    earlier = await _FAILURES.read(writer.db, jobs)
    if not errors and not earlier:
        return
    now = writer.clock.now()
    async with writer.db.transaction() as tx:
        for row_id, error in sorted(errors.items()):
            log.error("The timer of %s failed", row_id, exc_info=error)
            attempts = earlier[row_id].attempts + 1 if row_id in earlier else 1
            failure = TimerFailure(
                row_id, source is _APPROVALS, attempts, f"{type(error).__name__}: {error}", now
            )
            retry_at = None if failure.is_set_aside else now + RETRY_AFTER[attempts - 1]
            await tx.fetch(source.postpone, row_id=row_id, now=micros(now), retry_at=micros(retry_at))
            await tx.put(timer_failures, [_FAILURES.row(failure)])
        await tx.fetch(_FORGET, ids=list(earlier.keys() - errors.keys()))


async def failures(db: Database) -> list[TimerFailure]:
    return [_FAILURES.decode(row[0]) for row in await db.fetch(_ALL_FAILURES)]


async def retry(writer: Writer, subject: str) -> bool:
    """Try a failed timer now. Returns whether it worked."""
    failure = (await _FAILURES.read(writer.db, [subject])).get(subject)
    if failure is None:
        raise not_found("failed timer", "subject")
    source = _APPROVALS if failure.is_approval else _TASKS
    job = Job(source.command(id=subject), SYSTEM)
    await writer.commit([job])
    await _note_outcomes(writer, source, {subject: job})
    return not isinstance(job.outcome, Exception)
