"""Reading the event log."""

import re
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, bindparam, func, literal_column, select, true

from casework.auth.callers import Caller
from casework.errors import UnknownCursor, invalid
from casework.events import Event
from casework.store.dialect import Database, Row, Statement, among
from casework.store.dialect.reading import unindexed
from casework.store.paging import merged
from casework.store.tables.columns import NEVER
from casework.store.tables.log import IS_MARK, MARK_SPACING, e, events
from casework.store.tables.tasks import decode_task, t
from casework.store.visibility import Scope, event_is_visible, scope_of, viewer_params
from casework.tasks.model import Task

MAX_TYPES = 100
_MERGED_TYPES = 8  # more than this, and one pass over the log is as quick as a pass for each

# A cursor ends with part of its event's hash. One from another database, or from beyond the point
# that a backup was restored to, therefore never passes for a place in this log.
_CURSOR = re.compile(r"([0-9]{1,18})-([0-9a-f]{16})")
_HASH_AT = Statement(select(e.hash).where(e.position == bindparam("position")))
# Not a join: planned while the tasks were few, one would read them all for every page.
_TASK = select(t.doc).where(t.id == e.subject).scalar_subquery()
_WITH_TASK = select(e.position.label("position"), e.hash, e.doc, _TASK.label("task"))
decode_event = msgspec.json.Decoder(Event).decode


class EventFilter(msgspec.Struct, frozen=True, kw_only=True):
    subject: str | None = None
    queue_id: str | None = None  # the queue that the task was in, just before or after
    types: frozenset[str] | None = None

    def __post_init__(self) -> None:
        if self.types is not None and len(self.types) > MAX_TYPES:
            raise invalid("types", f"A filter lists at most {MAX_TYPES} types.")

    def matches(self, event: Event) -> bool:
        return (
            (self.subject is None or self.subject == event.subject)
            and (self.queue_id is None or self.queue_id in (event.queue_id, event.old_queue_id))
            and (self.types is None or event.type in self.types)
        )


class Entry(msgspec.Struct):
    position: int
    cursor: str
    event: Event
    task: Task | None  # as it was when the entry was read
    rendered: dict[Any, Any] = {}


def _entry(row: Row) -> Entry:
    return Entry(row[0], f"{row[0]}-{row[1][:16]}", decode_event(row[2]), row[3] and decode_task(row[3]))


async def position_of(db: Database, cursor: str) -> int:
    if match := _CURSOR.fullmatch(cursor):
        rows = await db.fetch(_HASH_AT, position=int(match[1]))
        if rows and rows[0][0].startswith(match[2]):
            return int(match[1])
    raise UnknownCursor("The cursor is not from this event log. Start afresh, without one.")


@lru_cache(500)
def _statement(
    scope: Scope, only_approvals: bool, by_subject: bool, by_queue: bool, type_count: int | None
) -> Statement:
    # Filters that the chosen index does not serve are written so that they cannot tempt the planner.
    conditions = [e.position > bindparam("after"), event_is_visible(scope, only_approvals)]
    queue = bindparam("queue_id", type_=e.queue_id.type)
    any_type = true() if type_count is None else among(unindexed(e.type), "types")
    in_queue = (unindexed(e.queue_id) == queue) | (unindexed(e.old_queue_id) == queue) if by_queue else true()
    ranges: list[ColumnElement[bool]]
    if by_subject:
        ranges = [(e.subject == bindparam("subject")) & any_type & in_queue]
    elif type_count is not None and type_count <= _MERGED_TYPES:
        ranges = [(e.type == bindparam(f"type_{place}")) & in_queue for place in range(type_count)]
    elif by_queue:
        ranges = [(e.queue_id == queue) & any_type, (e.old_queue_id == queue) & any_type]
    else:
        ranges = [any_type]
    streams = [_WITH_TASK.where(part, *conditions) for part in ranges]
    return Statement(merged(streams, [e.position], descending=False))


async def read_events(
    db: Database, viewer: Caller | None, where: EventFilter, after: int, limit: int
) -> list[Entry]:
    """Oldest first. With no viewer, nothing is hidden."""
    if where.types == frozenset():
        return []
    types = list(where.types or ())
    type_count = None if where.types is None else min(len(types), _MERGED_TYPES + 1)
    only_approvals = viewer is not None and not (viewer.roles or viewer.queues)  # such as a partner's key
    statement = _statement(
        scope_of(viewer), only_approvals, where.subject is not None, where.queue_id is not None, type_count
    )
    params = viewer_params(viewer) | {f"type_{place}": type_ for place, type_ in enumerate(types)}
    rows = await db.fetch(
        statement,
        subject=where.subject,
        queue_id=where.queue_id,
        types=types,
        after=after,
        limit=limit,
        **params,
    )
    return [_entry(row) for row in rows]


_RECENT = (
    select(
        e.position, func.row_number().over(partition_by=e.subject, order_by=e.position.desc()).label("age")
    )
    .where(among(e.subject, "subjects"))
    .subquery()
)
_HISTORIES = Statement(
    _WITH_TASK.join_from(events, _RECENT, _RECENT.c.position == e.position).where(
        _RECENT.c.age <= bindparam("limit")
    )
)


async def read_histories(db: Database, subjects: list[str], limit: int) -> dict[str, list[Entry]]:
    """The latest events of each subject, oldest first. The caller must be able to see the subjects."""
    histories: dict[str, list[Entry]] = {subject: [] for subject in subjects}
    entries = map(_entry, await db.fetch(_HISTORIES, subjects=subjects, limit=limit))
    for entry in sorted(entries, key=lambda entry: entry.position):
        histories[entry.event.subject].append(entry)
    return histories


_CLOCK_SKEW = 3600 * 1_000_000  # the most that two servers' clocks are taken to differ
_MARK = unindexed(e.position)  # or the planner would walk the log from one end
_MARKS = Statement(
    select(
        func.min(_MARK).filter(e.time >= bindparam("start")),
        func.max(_MARK).filter(e.time < bindparam("end")),
        func.max(_MARK),
    ).where(IS_MARK, e.time > literal_column(str(-NEVER)))
)


async def positions_between(db: Database, start: int, end: int) -> tuple[int, int]:
    """Two positions that enclose every event of a time span, and few others."""
    (row,) = await db.fetch(_MARKS, start=start - _CLOCK_SKEW, end=end + _CLOCK_SKEW)
    first, last = row[0] or row[2] or 0, row[1] or 0
    return first - 2 * MARK_SPACING, last + 2 * MARK_SPACING
