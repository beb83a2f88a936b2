"""Finding the task that `claimNextTask` should take."""

from collections.abc import Sequence
from functools import cache

from sqlalchemy import ColumnElement, bindparam, not_, select

from casework.auth.callers import Caller
from casework.change import State
from casework.store.dialect import Connection, Row, Statement, among
from casework.store.dialect.reading import unindexed
from casework.store.paging import merged
from casework.store.ranges import MERGED_QUEUES, has_status, is_status, open_in, queue_params
from casework.store.tables.tasks import URGENCY, decode_task, t
from casework.tasks.actions import Action, objection
from casework.tasks.model import DETERMINATION, Status
from casework.tasks.visibility import can_see_task

# A merge of index ranges cannot lock, so it shortlists, and the first that nobody has locked is taken.
_SHORTLIST = 16
_IS_PENDING = has_status([Status.PENDING], unindexed(t.status))
_LOCK_FIRST = Statement(
    select(t.doc, t.chain)
    .where(among(t.id, "ids"), _IS_PENDING)
    .order_by(unindexed(t.priority), *URGENCY[1:])
    .limit(1)
    .with_for_update(skip_locked=True)
)


def _shortlist(parts: list[ColumnElement[bool]], is_supervisor: bool) -> Statement:
    query = select(*URGENCY).where(not_(among(unindexed(t.id), "passed")))
    if not is_supervisor:
        query = query.where(t.task_type.is_distinct_from(DETERMINATION))
    return Statement(merged([query.where(part) for part in parts], URGENCY, descending=False))


@cache
def _own(in_queue: bool, is_supervisor: bool) -> Statement:
    queue = unindexed(t.queue_id)
    where = queue == bindparam("queue_0") if in_queue else queue.is_not(None)
    return _shortlist(
        [(t.assigned_to_id == bindparam("me")) & t.is_open & _IS_PENDING & where], is_supervisor
    )


@cache
def _free(queue_count: int, is_supervisor: bool) -> Statement:
    parts = [open_in(t.queue_id == bindparam(f"queue_{n}"), Status.PENDING) for n in range(queue_count)]
    if queue_count > MERGED_QUEUES:
        parts = [among(unindexed(t.queue_id), "queues") & is_status(Status.PENDING)]
    return _shortlist([part & t.is_unassigned for part in parts], is_supervisor)


async def lock_next_task(tx: Connection, caller: Caller, queue_id: str | None, state: State) -> Sequence[Row]:
    """Lock the most urgent task that the caller may claim and no other command in the batch has."""
    queues = list(caller.queues) if queue_id is None else [queue_id]
    passed = [task.id for task in state.tasks.values() if task and task.status is Status.PENDING]
    params = {"me": caller.id, "queues": queues, "passed": passed, "limit": _SHORTLIST} | queue_params(queues)
    statements = [_own(queue_id is not None, caller.is_supervisor)]
    if queues and caller.queues.issuperset(queues):
        statements.append(_free(min(len(queues), MERGED_QUEUES + 1), caller.is_supervisor))
    for statement in statements:
        while ids := [row[3] for row in await tx.fetch(statement, **params)]:
            rows = await tx.fetch(_LOCK_FIRST, ids=ids)
            if not rows:
                passed += ids
                continue
            task = decode_task(rows[0][0])
            if objection(task, Action.CLAIM, caller) is None and can_see_task(caller, task, None):
                return rows
            passed.append(task.id)
    return ()
