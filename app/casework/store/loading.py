"""Locking and loading what a batch of commands needs.

Lock order, the same for every transaction: names (applications, approvals and other records, in one
sorted statement), then tasks by id, then tasks that nobody holds (never waiting), then the log's head.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import func, select, union

from casework.approvals.model import Approval
from casework.change import Needs, State
from casework.intake.model import Application
from casework.staff.model import User
from casework.store.dialect import Connection, Row, Statement, among
from casework.store.next_task import lock_next_task
from casework.store.records import SHELVES, Mirror
from casework.store.tables.tasks import decode_task, t
from casework.tasks.model import REVIEW

_BY_ID = Statement(select(t.doc, t.chain).where(among(t.id, "ids")).order_by(t.id).with_for_update())
_RELATED = Statement(
    union(
        select(t.id).where(
            among(t.subject_id, "subjects"), t.subject_id.is_not(None), t.is_open | (t.task_type == REVIEW)
        ),
        select(t.id).where(among(t.approval_id, "approvals"), t.approval_id.is_not(None), t.is_open),
    )
)
_LOADS = Statement(
    select(t.assigned_to_id, func.count())
    .where(among(t.assigned_to_id, "ids"), t.assigned_to_id.is_not(None), t.is_open)
    .group_by(t.assigned_to_id)
)


async def load(tx: Connection, needs: Needs, directory: Mirror[User]) -> tuple[State, dict[str, str]]:
    """The state, and the hash of each loaded task's latest event."""
    needs.records.update((Application, subject_id) for subject_id in needs.subjects)
    state = State(
        dict.fromkeys(needs.tasks),
        dict.fromkeys(needs.records),
        frozenset(needs.locks),
        frozenset(needs.subjects),
    )
    chains: dict[str, str] = {}

    def take(rows: Iterable[Row]) -> None:
        for row in rows:
            task = decode_task(row[0])
            state.add(task)
            chains[task.id] = row[1]

    wanted: dict[type[Any], list[str]] = defaultdict(list)
    for kind, record_id in needs.records:
        wanted[kind].append(record_id)
    await tx.lock([*needs.locks, *(f"{kind.__name__}:{record_id}" for kind, record_id in needs.records)])
    for kind, ids in wanted.items():
        found = await SHELVES[kind].read(tx, ids)
        state.records.update(((kind, record_id), record) for record_id, record in found.items())

    task_ids = set(needs.tasks)
    if needs.subjects or Approval in wanted:
        related = await tx.fetch(_RELATED, subjects=list(needs.subjects), approvals=wanted[Approval])
        task_ids.update(row[0] for row in related)
    if task_ids:
        take(await tx.fetch(_BY_ID, ids=list(task_ids)))
    for caller, queue_id in needs.candidates:
        take(await lock_next_task(tx, caller, queue_id, state))

    if needs.directory:
        await directory.refresh(tx)
        state.directory = directory.rows
    if needs.loads:
        state.loads = dict.fromkeys(needs.loads, 0)
        state.loads.update((row[0], row[1]) for row in await tx.fetch(_LOADS, ids=list(needs.loads)))
    return state, chains
