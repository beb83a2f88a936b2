"""Moving a sandbox's clock."""

import asyncio
from datetime import datetime

from sqlalchemy import bindparam, select, update

from casework.errors import forbidden, invalid
from casework.store.dialect import Statement
from casework.store.tables.columns import micros
from casework.store.tables.log import head
from casework.store.tables.tasks import t
from casework.store.timers import fire_due, first_due
from casework.store.writer import Writer

_ANY_TASK = Statement(select(t.id).limit(1))
_SET = update(head).where(head.c.id == 1).values(sandbox_now=bindparam("to"))
_MOVE = Statement(_SET)
_MOVE_FORWARD = Statement(_SET.where(head.c.sandbox_now.is_(None) | (head.c.sandbox_now < bindparam("to"))))


async def set_clock(writer: Writer, to: datetime) -> datetime:
    """Returns once all that came due has fired, each at its own due time."""
    db, clock = writer.db, writer.clock

    async def move(statement: Statement, time: datetime) -> None:
        async with db.transaction() as tx:
            await tx.fetch(statement, to=micros(time))
        await clock.read(db)

    now = await clock.read(db)
    if not clock.is_sandbox:
        raise forbidden("Only a sandbox's clock can be set.")
    if to < now:
        if await db.fetch(_ANY_TASK):
            raise invalid(
                "to", f"Once a task exists the clock moves only forward, and it is {now.isoformat()}."
            )
        await move(_MOVE, to)
        return to
    while (due_at := await first_due(db)) and due_at <= to:
        await move(_MOVE_FORWARD, max(due_at, now))
        if not await fire_due(writer):
            await asyncio.sleep(0.005)  # a worker has it
    await move(_MOVE_FORWARD, to)
    return to
