"""Finding the task that `claimNextTask` should take."""

from collections.abc import Sequence
from functools import cache

from sqlalchemy import bindparam, not_, select

from casework.auth.callers import Caller
from casework.change import State
from casework.store.dialect import Connection, Row, Statement, among
from casework.store.lists import is_status
from casework.store.tables.tasks import URGENCY, decode_task, t
from casework.tasks.actions import Action, objection
from casework.tasks.model import DETERMINATION, Status


@cache
def _statement(own: bool, in_queue: bool, is_supervisor: bool) -> Statement:
    query = select(t.doc, t.chain).where(is_status(Status.PENDING), not_(among(t.id, "taken")))
    if own:
        query = query.where(t.assigned_to_id == bindparam("me"), t.is_open, t.approval_id.is_(None))
    else:
        query = query.where(t.assigned_to_id.is_(None))
    if in_queue:
        query = query.where(t.queue_id == bindparam("queue_id"))
    elif not own:
        query = query.where(among(t.queue_id.concat(""), "queues"))  # not for the queue index: it would sort
    if not is_supervisor:
        query = query.where(t.task_type.is_distinct_from(DETERMINATION))
    return Statement(query.order_by(*URGENCY).limit(1).with_for_update(skip_locked=True))


async def lock_next_task(tx: Connection, caller: Caller, queue_id: str | None, state: State) -> Sequence[Row]:
    """Lock the most urgent task that the caller may claim and no other command in the batch has."""
    taken = [task.id for task in state.tasks.values() if task and task.status is Status.PENDING]
    params = {"me": caller.id, "queue_id": queue_id, "queues": list(caller.queues), "taken": taken}
    for own in (True, False):
        while rows := await tx.fetch(_statement(own, queue_id is not None, caller.is_supervisor), **params):
            task = decode_task(rows[0][0])
            if objection(task, Action.CLAIM, caller) is None:
                return rows
            taken.append(task.id)
    return ()
