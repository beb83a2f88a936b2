"""Reading tasks: by id, as a page of a list, or as a count."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import AsyncIterator, Iterable
from datetime import datetime
from typing import Annotated, Any

import msgspec
from sqlalchemy import select

from casework.auth.callers import Caller
from casework.errors import invalid
from casework.store import search
from casework.store.dialect import Database, Statement, among
from casework.store.list_statements import Bound, count_statement, page_statement
from casework.store.planning import choose_ranges
from casework.store.ranges import CONDITIONS, MERGED_QUEUES, queue_params
from casework.store.shapes import Order as Order
from casework.store.shapes import Shape
from casework.store.tables.columns import NEVER, micros, program_list
from casework.store.tables.tasks import URGENCY, decode_task, t
from casework.store.visibility import Scope, scope_of, viewer_params, visible
from casework.tasks.model import APPROVAL, EXPEDITED, LOW, OPEN, PRIORITIES, Status, Task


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


async def _shape(
    db: Database, tasks: TaskList, reads_all: bool = False
) -> tuple[Shape, dict[str, Any]] | None:
    """None for a list that nothing can be on."""
    where, viewer = tasks.filter, tasks.viewer
    statuses = frozenset(Status) if where.status is None else where.status
    priorities = None if where.priority is None else where.priority & PRIORITIES
    is_few = where.subject_id is not None or (where.assigned_to_id is not None and statuses <= OPEN)
    searching = await search.plan(db, where.search or "", is_few, reads_all)
    if not statuses or priorities == frozenset() or searching is None:
        return None
    params = {name: value for name in CONDITIONS if (value := getattr(where, name)) is not None}
    scope = scope_of(viewer)
    few = (
        viewer.queues
        if viewer and scope is Scope.OWN_QUEUES and len(viewer.queues) <= MERGED_QUEUES
        else None
    )
    shape = Shape(
        statuses,
        tuple(params),
        scope,
        None if few is None else len(few),
        bool(tasks.groups),
        bool(where.is_breached),
        bool(where.is_unassigned),
        where.task_type == APPROVAL,
        priorities,
        searching.search,
    )
    if where.due_before is not None:
        params["due_before"] = micros(where.due_before)
    if where.program is not None:
        params["program"] = program_list(where.program.strip().lower())
    params |= {"groups": list(tasks.groups)} | viewer_params(viewer) | queue_params(few or ())
    params |= searching.params
    return await choose_ranges(db, shape, tasks.order, searching.share, params), params


_Time = Annotated[int, msgspec.Meta(ge=-NEVER, le=NEVER)]
_Cursor = tuple[Annotated[int, msgspec.Meta(ge=EXPEDITED, le=LOW)], _Time, _Time, str]


def cursor_of(task: Task) -> str:
    """It holds every sort key, so it serves any order."""
    key = (task.priority, micros(task.next_deadline) or NEVER, micros(task.created_at), task.id)
    return urlsafe_b64encode(msgspec.json.encode(key)).decode()


def _cursor_params(field: str, cursor: str | None) -> dict[str, Any]:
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
    cursors = _cursor_params("after", after) | _cursor_params("before", before)
    if (planned := await _shape(db, tasks)) is None:
        return [], False
    shape, params = planned
    bounds = tuple(
        Bound(name, priority, (name == "after") != (tasks.order is Order.NEWEST))
        for name in ("after", "before")
        if (priority := cursors.get(f"{name}_priority"))
    )
    statement = page_statement(shape, tasks.order, bounds, backward)
    rows = await db.fetch(statement, limit=size + 1, **params, **cursors)
    page = [decode_task(row[0]) for row in rows[:size]]
    return page[::-1] if backward else page, len(rows) > size


async def count(db: Database, tasks: TaskList) -> int:
    if (planned := await _shape(db, tasks, reads_all=True)) is None:
        return 0
    shape, params = planned
    row: Any = (await db.fetch(count_statement(shape), **params))[0]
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
