"""Bins of finished tasks. No filter but a date, a holder or a text tells one bin's tasks apart.

Finished tasks pile up without end, so a list cannot afford to read past those that it leaves out. It finds
the bins that match, and reads only those. Open tasks have no bin: each action on them would cost more.
"""

import json
from functools import lru_cache
from hashlib import sha256
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Integer, Table

from casework.deadlines.clocks import is_breached
from casework.store.tables.columns import NEVER, Code, Micros, metadata, program_list
from casework.tasks.model import Task

task_bins = Table(
    "task_bins",
    metadata,
    Column("status", Code, primary_key=True),
    Column("id", BigInteger, primary_key=True),  # a hash of the rest, so that writing needs no look-up
    Column("priority", Integer, nullable=False),
    Column("queue_id", Code),
    Column("task_type", Code),
    Column("programs", Code, nullable=False),
    Column("is_expedited", Boolean, nullable=False),
    Column("is_breached", Boolean, nullable=False),
    Column("is_unassigned", Boolean, nullable=False),
    # With this, a limit on the deadline is also one on age: 0, or ±NEVER if there is none or it came first.
    Column("least_time_given", Micros, nullable=False),
    sqlite_with_rowid=False,
    info={"is_immutable": True},
)
b = task_bins.c


def bin_row(task: Task) -> tuple[Any, ...]:
    deadline = task.next_deadline
    return _with_id(
        task.status.value,
        task.priority,
        task.queue_id,
        task.task_type,
        program_list(*task.programs),
        task.is_expedited,
        is_breached(task),
        task.assigned_to_id is None,
        NEVER if deadline is None else -NEVER if deadline < task.created_at else 0,
    )


@lru_cache(2000)
def _with_id(*values: Any) -> tuple[Any, ...]:
    digest = sha256(json.dumps(values).encode()).digest()
    return values[0], int.from_bytes(digest[:8], signed=True), *values[1:]
