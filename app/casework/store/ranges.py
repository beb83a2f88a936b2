"""Sharing a task list out among index ranges, so that a page costs about what it returns.

Each range names one index by the conditions that can seek it. All other conditions are `unindexed`, so the
plan does not depend on statistics, and most are tested on the index's own trailing columns.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, bindparam, literal_column, not_, select, true

from casework.store.dialect import among
from casework.store.dialect.full_text import FoundKey
from casework.store.dialect.reading import Columns, among_rows, contains, unindexed
from casework.store.shapes import Shape
from casework.store.tables.bins import b
from casework.store.tables.columns import NEVER
from casework.store.tables.tasks import IS_ADRIFT, t
from casework.store.visibility import OWN_APPROVALS, Scope, has_badge, visible
from casework.tasks.model import FINISHED, OPEN, Status

Condition = ColumnElement[bool]

# Up to this many queues, each is read from its own range. More would make statements slow to start.
MERGED_QUEUES = 4

# These can be asked of a task or of a bin.
_FACETS: dict[str, Callable[[Columns], Condition]] = {
    "queue_id": lambda c: unindexed(c.queue_id) == bindparam("queue_id"),
    "task_type": lambda c: c.task_type == bindparam("task_type"),
    "program": lambda c: contains(c.programs, "program"),
    "is_expedited": lambda c: c.is_expedited == bindparam("is_expedited"),
    "is_breached": lambda c: c.is_breached == bindparam("is_breached"),
    "is_unassigned": lambda c: c.is_unassigned == bindparam("is_unassigned"),
}
CONDITIONS: dict[str, Condition] = {
    **{name: facet(t) for name, facet in _FACETS.items()},
    "assigned_to_id": unindexed(t.assigned_to_id) == bindparam("assigned_to_id"),
    "subject_id": t.subject_id == bindparam("subject_id"),
    "due_before": t.deadline < bindparam("due_before"),
}


class Range(NamedTuple):
    where: Condition
    is_long: bool = True  # read in the list's order; a short one may be sorted


def queue_params(queues: Iterable[str]) -> dict[str, str]:
    return {f"queue_{place}": name for place, name in enumerate(queues)}


def is_status(status: Status) -> Condition:
    return t.status == literal_column(f"'{status}'")  # a literal, for the planner


def has_status(statuses: Iterable[Status], column: ColumnElement[str] = t.status) -> Condition:
    return column.in_([literal_column(f"'{status}'") for status in sorted(statuses)])


def open_in(queue: Condition, status: Status) -> Condition:
    """Names the queues' own index, which holds only open tasks."""
    return and_(queue, is_status(status), t.is_open)


def at_priorities(priorities: frozenset[int] | None, column: ColumnElement[int] = t.priority) -> Condition:
    if priorities is None:
        return true()
    return unindexed(column).in_([literal_column(str(priority)) for priority in sorted(priorities)])


def wanted_bins(shape: Shape) -> Condition:
    """The bins of the finished tasks that the viewer sees by their queue."""
    return and_(
        has_status(shape.binned, b.status),
        at_priorities(shape.priorities, b.priority),
        _sees_queue(shape.scope, b),
        b.least_time_given < literal_column(str(NEVER)) if "due_before" in shape.conditions else true(),
        *(_FACETS[name](b) for name in shape.conditions if name in _FACETS),
    )


def in_bins(shape: Shape) -> Condition:
    """All the list's tasks that are in its bins, in no order."""
    is_due = CONDITIONS["due_before"] if "due_before" in shape.conditions else true()
    return among_rows(t.bin_id, select(b.id).where(wanted_bins(shape))) & is_due


def ranges(shape: Shape, by_age: bool = False) -> list[Range]:
    """No task is in two of them. Priority, words to check and the bins are left to the caller."""
    if shape.search.is_found or "subject_id" in shape.conditions:
        found = [Range(_only(shape.statuses) & visible(shape.scope), is_long=False)]
    elif "assigned_to_id" in shape.conditions:
        found = _held_by("assigned_to_id", shape, visible(shape.scope))
    else:
        found = _in_queues(shape, by_age) if shape.has_casework else []
        found += _of_approvals(shape) if shape.has_approvals else []
        if shape.scope is Scope.OWN_QUEUES and not shape.only_approvals:
            is_closed = unindexed(t.queue_id).is_not(None) & not_(_sees_queue(shape.scope, t))
            found += _held_by("viewer_id", shape, is_closed)
    common = [CONDITIONS[name] for name in shape.conditions]
    if shape.search.is_found:
        common.append(among(FoundKey(t.id), "found"))
    found = [part._replace(where=and_(part.where, *common)) for part in found]
    if shape.has_groups:
        found.append(Range(among(t.group_name, "groups") & t.group_name.is_not(None) & t.is_open, False))
    return found


def _only(statuses: frozenset[Status], among_these: frozenset[Status] = frozenset(Status)) -> Condition:
    return true() if among_these <= statuses else has_status(statuses, unindexed(t.status))


def _open_then_finished(statuses: frozenset[Status]) -> list[Condition]:
    return [
        half & _only(statuses, members)
        for half, members in ((t.is_open, OPEN), (~t.is_open, FINISHED))
        if members & statuses
    ]


def _sees_queue(scope: Scope, c: Columns) -> Condition:
    if scope is Scope.OWN_QUEUES:
        return among(unindexed(c.queue_id), "viewer_queues")
    return true() if scope is Scope.EVERYTHING else unindexed(c.queue_id).is_not(None)


def _held_by(person: str, shape: Shape, where: Condition) -> list[Range]:
    where = and_(t.assigned_to_id == bindparam(person), where)
    return [Range(half & where, is_long=False) for half in _open_then_finished(shape.statuses)]


def _in_queues(shape: Shape, by_age: bool) -> list[Range]:
    seen, statuses = _sees_queue(shape.scope, t), shape.statuses & OPEN
    finished = sorted((shape.statuses & FINISHED) - shape.binned)
    found = [Range(seen & is_status(status)) for status in finished]
    if shape.only_breached and statuses:
        return [*found, Range(and_(t.is_open, t.is_breached, _only(statuses, OPEN), seen), not by_age)]
    if shape.only_unassigned and statuses - {Status.PENDING}:
        found.append(Range(and_(IS_ADRIFT, _only(statuses, OPEN), seen), not by_age))
        statuses &= {Status.PENDING}

    own = [f"queue_{place}" for place in range(shape.queue_count or 0)]
    names = ["queue_id"] if "queue_id" in shape.conditions else own
    if by_age and len(names) == 1:  # PostgreSQL tests this within the index, before it looks at a row
        seen = t.queue_id == bindparam(names[0])
    if by_age or not names:
        return found + [Range(seen & is_status(status)) for status in sorted(statuses)]
    return found + [
        Range(open_in(t.queue_id == bindparam(name), status)) for name in names for status in sorted(statuses)
    ]


def _of_approvals(shape: Shape) -> list[Range]:
    if shape.sees_few_approvals:
        return [Range(among_rows(t.approval_id, OWN_APPROVALS) & _only(shape.statuses), is_long=False)]
    seen = t.approval_id.is_not(None) if shape.scope is Scope.EVERYTHING else has_badge()
    return [Range(half & seen) for half in _open_then_finished(shape.statuses)]
