"""Writing tasks or events out, a page at a time."""

import csv
import re
from collections.abc import AsyncIterator, Sequence
from typing import Any, TextIO

import msgspec
from sqlalchemy import select

from casework.backlog.columns import api_name
from casework.errors import invalid
from casework.store.dialect import Database, Statement
from casework.store.lists import Order, TaskFilter, TaskList, read_all
from casework.store.log import EventFilter, read_events
from casework.store.tables.records import queues

Pages = AsyncIterator[list[list[Any]]]

_PAGE = 2000
_TASK_FIELDS = (
    *("id", "version", "name", "description", "status", "task_type", "subject_type", "subject_id"),
    *("program_type", "programs", "is_expedited", "priority", "queue_id", "assigned_to_id", "parent_id"),
    *("outcome", "completion_notes", "filed_at", "created_at", "updated_at", "claimed_at", "completed_at"),
    *("escalated_at", "cancelled_at", "blocked_at", "sla_types", "sla_deadline", "statutory_deadline"),
    *("approval_id", "expires_at"),
)
_EVENT_FIELDS = ("id", "type", "time", "subject", "actor_id", "causation_id", "queue_id", "policy_id", "data")
TASK_COLUMNS = [api_name(field) for field in _TASK_FIELDS]
EVENT_COLUMNS = ["cursor", *map(api_name, _EVENT_FIELDS)]

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n]")  # with the full-width signs
_QUEUES = Statement(select(queues.c.id).order_by(queues.c.id))


async def check_known_queue(db: Database, name: str) -> None:
    """A mistyped name would look like an empty queue. Retired queues still hold finished tasks."""
    if name not in (known := [row[0] for row in await db.fetch(_QUEUES)]):
        raise invalid("queue", f"There is no queue {name!r}. The queues are: {', '.join(known)}.")


async def task_pages(db: Database, where: TaskFilter) -> Pages:
    """Oldest first: no action changes that order, so a task that is worked meanwhile still comes once."""
    async for page in read_all(db, TaskList(where, Order.OLDEST), _PAGE):
        yield [[getattr(task, field) for field in _TASK_FIELDS] for task in page]


async def event_pages(db: Database, where: EventFilter, after: int) -> Pages:
    while True:
        page = await read_events(db, None, where, after, _PAGE)
        yield [[entry.cursor, *(getattr(entry.event, field) for field in _EVENT_FIELDS)] for entry in page]
        if len(page) < _PAGE:
            return
        after = page[-1].position


async def write_json_lines(columns: Sequence[str], pages: Pages, output: TextIO) -> None:
    encoder = msgspec.json.Encoder()
    async for page in pages:
        output.write(encoder.encode_lines([dict(zip(columns, row, strict=True)) for row in page]).decode())


async def write_csv(columns: Sequence[str], pages: Pages, output: TextIO) -> None:
    output.write("\N{BYTE ORDER MARK}")  # or Excel would not read it as UTF-8
    # All text is quoted, so a spreadsheet that splits on another separator cannot find a formula inside it.
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    async for page in pages:
        writer.writerows(map(_cell, row) for row in msgspec.to_builtins(page))


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        value = ", ".join(value)
    elif isinstance(value, dict | bool):
        value = msgspec.json.encode(value).decode()
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
