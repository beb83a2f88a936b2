"""The tasks table, and how a task becomes a row of it."""

from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Index,
    Integer,
    Table,
    Text,
    literal_column,
    true,
)

from casework.deadlines.clocks import is_breached
from casework.deadlines.model import TimerName
from casework.store.tables.bins import bin_row
from casework.store.tables.columns import NEVER, Code, Micros, metadata, micros, program_list
from casework.tasks.model import WAITING, Task

tasks = Table(
    "tasks",
    metadata,
    Column("id", Code, primary_key=True),
    Column("status", Code, nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("deadline", Micros, nullable=False),
    Column("created_at", Micros, nullable=False),
    Column("due_at", Micros),
    Column("queue_id", Code),
    Column("assigned_to_id", Code),
    Column("group_name", Code),
    Column("approval_id", Code),
    Column("subject_id", Code),
    Column("task_type", Code),
    Column("programs", Code, nullable=False),
    Column("is_expedited", Boolean, nullable=False),
    Column("is_breached", Boolean, nullable=False),
    Column("is_unassigned", Boolean, nullable=False),
    Column("is_warned", Boolean, nullable=False),
    Column("late_at", Micros, nullable=False),  # `deadline`, less those that a wait has paused
    Column("statutory_deadline", Micros),
    Column("claimed_at", Micros),
    Column("finished_at", Micros),
    Column("chain", Code, nullable=False),  # the hash of the task's latest event
    Column("doc", Text, nullable=False),
    Column("bin_id", BigInteger),
)
t = tasks.c
URGENCY = (t.priority, t.deadline, t.created_at, t.id)


def partial_index(name: str, *columns: Any, where: ColumnElement[bool]) -> None:
    Index(name, *columns, postgresql_where=where, sqlite_where=where)


# An action rewrites its task's entry in each index that holds it, so each must earn its place.
# Lists are filtered on the trailing columns, without reading the rows that they leave out.
_FILTERS = (t.task_type, t.programs, t.is_expedited, t.is_breached, t.is_unassigned)
Index("tasks_by_status", t.status, *URGENCY, t.queue_id, *_FILTERS)
partial_index("tasks_by_queue", t.queue_id, t.status, *URGENCY, *_FILTERS, where=t.is_open == true())
Index("tasks_by_age", t.status, t.created_at, t.id, t.queue_id, t.priority, t.deadline, *_FILTERS)
_WORKLOAD = (t.status, t.late_at, t.queue_id, t.approval_id)
partial_index(
    "tasks_held", t.assigned_to_id, *URGENCY, *_WORKLOAD, where=t.assigned_to_id.is_not(None) & t.is_open
)
partial_index("tasks_by_subject", t.subject_id, where=t.subject_id.is_not(None))
partial_index("tasks_by_timer", t.due_at, where=t.due_at.is_not(None))

# An ordinary claim touches none of these.
_LISTED = (*URGENCY, t.status, t.queue_id, *_FILTERS)
IS_ADRIFT = t.is_open & t.is_unassigned & (t.status != literal_column("'pending'"))
partial_index("tasks_once_held", t.assigned_to_id, *_LISTED, where=t.assigned_to_id.is_not(None) & ~t.is_open)
partial_index("tasks_by_finish", t.finished_at, t.created_at, where=t.finished_at.is_not(None))
partial_index("tasks_by_bin", t.bin_id, *URGENCY, where=t.bin_id.is_not(None))
partial_index("tasks_by_bin_age", t.bin_id, t.created_at, t.id, t.deadline, where=t.bin_id.is_not(None))
partial_index("tasks_breached", *_LISTED, where=t.is_open & t.is_breached)
partial_index("tasks_adrift", *_LISTED, where=IS_ADRIFT)
_IS_APPROVAL = t.approval_id.is_not(None)
_REST = (t.status, *_FILTERS)
partial_index("tasks_by_approval", t.approval_id, *URGENCY, *_REST, where=_IS_APPROVAL)
partial_index("tasks_of_approvals", t.is_open, *URGENCY, t.approval_id, *_REST, where=_IS_APPROVAL)
_AGE = (t.created_at, t.id, t.priority, t.deadline)
partial_index("tasks_of_approvals_by_age", t.is_open, *_AGE, t.approval_id, *_REST, where=_IS_APPROVAL)
partial_index("tasks_by_group", t.group_name, t.is_open, where=t.group_name.is_not(None))

decode_task = msgspec.json.Decoder(Task).decode
_encode = msgspec.json.Encoder().encode


def task_row(task: Task, chain: str) -> tuple[Any, ...]:
    deadline = late_at = _or_never(task.next_deadline)
    if task.blocked_at is not None and task.status in WAITING and deadline > micros(task.blocked_at):
        late_at = _or_never(task.statutory_deadline)
    return (
        task.id,
        task.status.value,
        task.is_open,
        task.priority,
        deadline,
        micros(task.created_at),
        micros(task.due_at),
        task.queue_id,
        task.assigned_to_id,
        task.group,
        task.approval_id,
        task.subject_id,
        task.task_type,
        program_list(*task.programs),
        task.is_expedited,
        is_breached(task),
        task.assigned_to_id is None,
        any(TimerName.SLA_WARNING in clock.fired for clock in task.clocks),
        late_at,
        micros(task.statutory_deadline),
        micros(task.claimed_at),
        micros(task.finished_at),
        chain,
        _encode(task).decode(),
        None if task.is_open else bin_row(task)[1],
    )


def _or_never(time: datetime | None) -> int:
    return NEVER if time is None else micros(time)
