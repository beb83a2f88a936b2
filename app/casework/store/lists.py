"""Reading tasks: by id, as a page of a list, or as a count."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import AsyncIterator, Iterable
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, and_, bindparam, func, literal_column, or_, select, true, tuple_

from casework.auth.callers import Caller
from casework.errors import invalid
from casework.store.dialect import Database, Statement, among
from casework.store.paging import merged
from casework.store.tables.columns import NEVER, micros
from casework.store.tables.tasks import URGENCY, decode_task, program_list, t
from casework.store.visibility import Scope, scope_of, viewer_params, visible
from casework.tasks.model import EXPEDITED, LOW, OPEN, Status, Task


class Order(StrEnum):
    URGENCY = "urgency"
    DEADLINE = "deadline"
    OLDEST = "oldest"
    NEWEST = "newest"


class TaskFilter(msgspec.Struct, frozen=True, kw_only=True):
    status: frozenset[Status] | None = None
    queue_id: str | None = None
    assigned_to_id: str | None = None
    subject_id: str | None = None
    task_type: str | None = None
    search: str | None = None
    due_before: datetime | None = None
    is_breached: bool | None = None
    is_expedited: bool | None = None
    is_unassigned: bool | None = None
    program: str | None = None
    priority: frozenset[int] | None = None


class TaskList(msgspec.Struct, frozen=True):
    """A list's identity. Callers who would see the same rows get equal ones, and so share a live query."""

    filter: TaskFilter
    order: Order = Order.URGENCY
    viewer: Caller | None = None  # none when the filter admits only what the caller may see
    groups: frozenset[str] = frozenset()  # also lists the open approval tasks offered to these


def task_list(caller: Caller, where: TaskFilter, order: Order = Order.URGENCY) -> TaskList:
    sees_all = caller.is_admin or where.queue_id in caller.queues
    return TaskList(where, order, None if sees_all else caller)


def inbox(caller: Caller) -> TaskList:
    where = TaskFilter(status=OPEN if caller.is_staff else frozenset(), assigned_to_id=caller.id)
    return TaskList(where, groups=caller.groups if caller.is_staff else frozenset())


_KEYS = {
    Order.URGENCY: URGENCY,
    Order.DEADLINE: URGENCY[1:],
    Order.OLDEST: URGENCY[2:],
    Order.NEWEST: URGENCY[2:],
}
CONDITIONS: dict[str, ColumnElement[bool]] = {
    "queue_id": t.queue_id == bindparam("queue_id"),
    "assigned_to_id": t.assigned_to_id == bindparam("assigned_to_id"),
    "subject_id": t.subject_id == bindparam("subject_id"),
    "task_type": t.task_type == bindparam("task_type"),
    "due_before": t.deadline < bindparam("due_before"),
    "is_breached": t.is_breached == bindparam("is_breached"),
    "is_expedited": t.is_expedited == bindparam("is_expedited"),
    "is_unassigned": t.assigned_to_id.is_(None) == bindparam("is_unassigned"),
    "program": func.replace(t.programs, bindparam("program", type_=t.programs.type), "") != t.programs,
    "priority": among(t.priority, "priority"),
}


class _Shape(NamedTuple):
    """What a list's SQL depends on."""

    statuses: frozenset[Status]
    conditions: tuple[str, ...]
    scope: Scope
    has_groups: bool


def _shape(tasks: TaskList) -> tuple[_Shape, dict[str, Any]]:
    where = tasks.filter
    params = {name: value for name in CONDITIONS if (value := getattr(where, name)) is not None}
    statuses = frozenset(Status) if where.status is None else where.status
    shape = _Shape(statuses, tuple(params), scope_of(tasks.viewer), bool(tasks.groups))
    if where.due_before is not None:
        params["due_before"] = micros(where.due_before)
    if where.program is not None:
        params["program"] = program_list(where.program.strip().lower())
    if where.priority is not None:
        params["priority"] = list(where.priority)
    return shape, params | viewer_params(tasks.viewer) | {"groups": list(tasks.groups)}


def is_status(status: Status) -> ColumnElement[bool]:
    return t.status == literal_column(f"'{status}'")  # a literal, for the planner


def has_status(statuses: Iterable[Status]) -> ColumnElement[bool]:
    return t.status.in_([literal_column(f"'{status}'") for status in sorted(statuses)])


def _ranges(shape: _Shape, order: Order) -> list[ColumnElement[bool]]:
    """Conditions that share out the list, each of which an index holds in order."""
    statuses = sorted(shape.statuses)
    any_status = or_(*(t.status.concat("") == status.value for status in statuses))
    ranges: list[ColumnElement[bool]]
    if "subject_id" in shape.conditions:
        ranges = [any_status]
    elif "assigned_to_id" in shape.conditions:
        kinds = ((t.is_open, OPEN), (~t.is_open, frozenset(Status) - OPEN))
        ranges = [
            and_(kind, true() if members <= shape.statuses else any_status)
            for kind, members in kinds
            if members & shape.statuses
        ]
    else:
        ranges = [is_status(status) for status in statuses]
        if order is Order.DEADLINE:
            priorities = [t.priority == literal_column(str(n)) for n in range(EXPEDITED, LOW + 1)]
            ranges = [status & priority for status in ranges for priority in priorities]
    common = and_(visible(shape.scope), *(CONDITIONS[name] for name in shape.conditions))
    ranges = [part & common for part in ranges]
    if shape.has_groups:
        ranges.append(among(t.group_name, "groups") & t.group_name.is_not(None) & t.is_open)
    return ranges


@lru_cache(1000)
def _page_statement(
    shape: _Shape, order: Order, has_after: bool, has_before: bool, backward: bool
) -> Statement:
    key = _KEYS[order]
    newest_first = order is Order.NEWEST
    bounds = []
    for name, is_given, is_lower in (
        ("after", has_after, not newest_first),
        ("before", has_before, newest_first),
    ):
        if is_given:
            bound = tuple_(*(bindparam(f"{name}_{column.name}", type_=type(column.type)()) for column in key))
            bounds.append(tuple_(*key) > bound if is_lower else tuple_(*key) < bound)
    streams = [select(t.doc).where(part, *bounds) for part in _ranges(shape, order)]
    return merged(streams, key, descending=backward != newest_first)


@lru_cache(1000)
def _count_statement(shape: _Shape) -> Statement:
    counts = (
        select(func.count()).select_from(t.id.table).where(part) for part in _ranges(shape, Order.URGENCY)
    )
    return Statement(select(*(count.scalar_subquery() for count in counts)))


_Time = Annotated[int, msgspec.Meta(ge=-NEVER, le=NEVER)]
_Cursor = tuple[Annotated[int, msgspec.Meta(ge=EXPEDITED, le=LOW)], _Time, _Time, str]


def cursor_of(task: Task) -> str:
    """It holds every sort key, so it serves any order."""
    key = (task.priority, micros(task.next_deadline) or NEVER, micros(task.created_at), task.id)
    return urlsafe_b64encode(msgspec.json.encode(key)).decode()


def _bound(field: str, cursor: str | None) -> dict[str, Any]:
    if cursor is None:
        return {}
    try:
        key = msgspec.json.decode(urlsafe_b64decode(cursor), type=_Cursor)
        if not key[3].isprintable():
            raise ValueError
    except ValueError:
        raise invalid(field, f"{field} is not a cursor from a task list.") from None
    return {f"{field}_{column.name}": value for column, value in zip(URGENCY, key, strict=True)}


async def read_page(
    db: Database,
    tasks: TaskList,
    size: int,
    after: str | None = None,
    before: str | None = None,
    backward: bool = False,
) -> tuple[list[Task], bool]:
    """The first `size` tasks between the cursors (the last, if `backward`), and whether there are more."""
    shape, params = _shape(tasks)
    params |= _bound("after", after) | _bound("before", before)
    if not shape.statuses:
        return [], False
    statement = _page_statement(shape, tasks.order, after is not None, before is not None, backward)
    rows = await db.fetch(statement, limit=size + 1, **params)
    page = [decode_task(row[0]) for row in rows[:size]]
    return page[::-1] if backward else page, len(rows) > size


async def count(db: Database, tasks: TaskList) -> int:
    shape, params = _shape(tasks)
    if not shape.statuses:
        return 0
    row: Any = (await db.fetch(_count_statement(shape), **params))[0]
    total: int = sum(row)
    return total


_BY_ID = {scope: Statement(select(t.doc).where(among(t.id, "ids"), visible(scope))) for scope in Scope}


async def read_tasks(db: Database, viewer: Caller | None, ids: Iterable[str]) -> dict[str, Task]:
    rows = await db.fetch(_BY_ID[scope_of(viewer)], ids=list(ids), **viewer_params(viewer))
    return {task.id: task for task in (decode_task(row[0]) for row in rows)}


async def read_all(db: Database, tasks: TaskList, size: int) -> AsyncIterator[list[Task]]:
    after, has_more = None, True
    while has_more:
        page, has_more = await read_page(db, tasks, size, after)
        yield page
        after = cursor_of(page[-1]) if page else None
