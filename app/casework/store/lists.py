"""Reading tasks: by id, as a page of a list, or as a count."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import msgspec
from sqlalchemy import (
    Column,
    ColumnElement,
    and_,
    bindparam,
    false,
    func,
    literal_column,
    select,
    true,
    tuple_,
)

from casework.auth.callers import Caller
from casework.errors import invalid
from casework.store import search
from casework.store.dialect import Database, Statement, among
from casework.store.dialect.reading import unindexed
from casework.store.paging import in_order, merged
from casework.store.ranges import CONDITIONS, MERGED_QUEUES, Shape, queue_params, ranges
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
_PRIORITIES = frozenset(range(EXPEDITED, LOW + 1))


async def _shape(db: Database, tasks: TaskList) -> tuple[Shape, dict[str, Any]] | None:
    """None for a list that nothing can be on."""
    where, viewer = tasks.filter, tasks.viewer
    statuses = frozenset(Status) if where.status is None else where.status
    priorities = None if where.priority is None else where.priority & _PRIORITIES
    searching = (search.Search(), {}) if where.search is None else await search.plan(db, where.search)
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
        where.is_breached,
        where.is_unassigned,
        priorities,
        searching[0],
    )
    if where.due_before is not None:
        params["due_before"] = micros(where.due_before)
    if where.program is not None:
        params["program"] = program_list(where.program.strip().lower())
    params.update(is_breached=where.is_breached, is_unassigned=where.is_unassigned, groups=list(tasks.groups))
    return shape, params | viewer_params(viewer) | queue_params(few or ()) | searching[1]


def _at_priorities(priorities: frozenset[int] | None) -> ColumnElement[bool]:
    if priorities is None:
        return true()
    return unindexed(t.priority).in_([literal_column(str(priority)) for priority in sorted(priorities)])


class _Bound(NamedTuple):
    """Where a page starts or stops."""

    name: str
    priority: int
    is_lower: bool

    def admits(self, key: Sequence[Column[Any]], seeks: bool = True) -> ColumnElement[bool]:
        values = tuple_(*(bindparam(f"{self.name}_{c.name}", type_=type(c.type)()) for c in key))
        row = tuple_(key[0] if seeks else unindexed(key[0]), *key[1:])
        return row > values if self.is_lower else row < values


def _by_priority(shape: Shape, order: Order, bounds: tuple[_Bound, ...]) -> Iterator[ColumnElement[bool]]:
    """Within one priority, an index is in order of deadline and can seek one."""
    for priority in sorted(shape.priorities or _PRIORITIES):
        tests = [t.priority == literal_column(str(priority))]
        for bound in bounds:
            if order is Order.DEADLINE or bound.priority == priority:
                tests.append(bound.admits(URGENCY[1:]))
            elif (priority > bound.priority) != bound.is_lower:
                break
        else:
            yield and_(*tests)


@lru_cache(1000)
def _page_statement(shape: Shape, order: Order, bounds: tuple[_Bound, ...], backward: bool) -> Statement:
    key, descending = _KEYS[order], backward != (order is Order.NEWEST)
    by_age = order in (Order.OLDEST, Order.NEWEST)
    priorities = _at_priorities(shape.priorities)
    long = [and_(priorities, *(bound.admits(key) for bound in bounds))]
    if not by_age and (order is Order.DEADLINE or shape.priorities or "due_before" in shape.conditions):
        long = list(_by_priority(shape, order, bounds))
    short = [and_(priorities, *(bound.admits(key, seeks=order is Order.URGENCY) for bound in bounds))]
    parts: list[ColumnElement[bool]] = [
        part.where & rest for part in ranges(shape, by_age) for rest in (long if part.is_long else short)
    ] or [false()]
    if "assigned_to_id" in shape.conditions and shape.statuses <= OPEN and order is Order.URGENCY:
        # An inbox returns about every row that it reads.
        return Statement(merged([select(t.doc, *key).where(part) for part in parts], key, descending))
    page = merged([select(*key).where(part) for part in parts], key, descending).subquery()
    doc = select(t.doc).where(t.id == page.c.id).scalar_subquery()
    return Statement(select(doc).select_from(page).order_by(*in_order(page.c, descending)))


@lru_cache(1000)
def _count_statement(shape: Shape) -> Statement:
    counting = select(func.count()).select_from(t.id.table).where(_at_priorities(shape.priorities))
    return Statement(
        select(literal_column("0"), *(counting.where(p.where).scalar_subquery() for p in ranges(shape)))
    )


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
        _Bound(name, priority, (name == "after") != (tasks.order is Order.NEWEST))
        for name in ("after", "before")
        if (priority := cursors.get(f"{name}_priority"))
    )
    statement = _page_statement(shape, tasks.order, bounds, backward)
    rows = await db.fetch(statement, limit=size + 1, **params, **cursors)
    page = [decode_task(row[0]) for row in rows[:size]]
    return page[::-1] if backward else page, len(rows) > size


async def count(db: Database, tasks: TaskList) -> int:
    if (planned := await _shape(db, tasks)) is None:
        return 0
    shape, params = planned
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
