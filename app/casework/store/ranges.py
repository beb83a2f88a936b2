"""Sharing a task list out among index ranges, so that a page costs about what it returns.

Each range names one index by the conditions that can seek it. All other conditions are `unindexed`, so the
plan does not depend on statistics, and most are tested on the index's own trailing columns.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, bindparam, literal_column, not_, true

from casework.store.dialect import among
from casework.store.dialect.reading import contains, unindexed
from casework.store.search import Search
from casework.store.tables.tasks import IS_ADRIFT, t
from casework.store.visibility import Scope, has_badge, visible
from casework.tasks.model import OPEN, Status

Condition = ColumnElement[bool]

# Up to this many queues, each is read from its own range. More would make statements slow to start.
MERGED_QUEUES = 4

_FINISHED = frozenset(Status) - OPEN
_QUEUE = unindexed(t.queue_id)

CONDITIONS: dict[str, Condition] = {
    "queue_id": unindexed(t.queue_id) == bindparam("queue_id"),
    "assigned_to_id": unindexed(t.assigned_to_id) == bindparam("assigned_to_id"),
    "subject_id": t.subject_id == bindparam("subject_id"),
    "task_type": t.task_type == bindparam("task_type"),
    "due_before": t.deadline < bindparam("due_before"),
    "is_expedited": t.is_expedited == bindparam("is_expedited"),
    "program": contains(t.programs, "program"),
}


class Shape(NamedTuple):
    """What a list's SQL depends on."""

    statuses: frozenset[Status]
    conditions: tuple[str, ...] = ()
    scope: Scope = Scope.EVERYTHING
    queue_count: int | None = None  # the viewer's, if few enough to merge; bound by `queue_params`
    has_groups: bool = False
    is_breached: bool | None = None
    is_unassigned: bool | None = None
    priorities: frozenset[int] | None = None
    search: Search = Search()


class Range(NamedTuple):
    where: Condition
    is_long: bool = True  # read in the list's order; a short one may be sorted


def queue_params(queues: Iterable[str]) -> dict[str, str]:
    return {f"queue_{place}": name for place, name in enumerate(queues)}


def is_status(status: Status) -> Condition:
    return t.status == literal_column(f"'{status}'")  # a literal, for the planner


def has_status(statuses: Iterable[Status], column: ColumnElement[str] = t.status) -> Condition:
    return column.in_([literal_column(f"'{status}'") for status in sorted(statuses)])


def _only(statuses: frozenset[Status], among_these: frozenset[Status] = frozenset(Status)) -> Condition:
    return true() if among_these <= statuses else has_status(statuses, unindexed(t.status))


def ranges(shape: Shape, by_age: bool = False) -> list[Range]:
    """No task is in two of them. The condition on priority is left to the caller."""
    if shape.search.uses_index or "subject_id" in shape.conditions:
        found = [Range(_only(shape.statuses) & visible(shape.scope) & _flags(shape), is_long=False)]
    elif "assigned_to_id" in shape.conditions:
        found = _held_by("assigned_to_id", shape, visible(shape.scope))
    else:
        found = _in_queues(shape, by_age) + _outside_queues(shape, by_age)
    common = [CONDITIONS[name] for name in shape.conditions] + shape.search.conditions()
    found = [part._replace(where=and_(part.where, *common)) for part in found]
    if shape.has_groups:
        found.append(Range(among(t.group_name, "groups") & t.group_name.is_not(None) & t.is_open, False))
    return found


def _flags(shape: Shape) -> Condition:
    """The two filters that have indexes of their own, for ranges that read another."""
    tests = []
    if shape.is_breached is not None:
        tests.append(t.is_breached == bindparam("is_breached"))
    if shape.is_unassigned is not None:
        tests.append(t.is_unassigned == bindparam("is_unassigned"))
    return and_(true(), *tests)


def _held_by(person: str, shape: Shape, where: Condition) -> list[Range]:
    where = and_(t.assigned_to_id == bindparam(person), where, _flags(shape))
    return [
        Range(and_(kind, _only(shape.statuses, members), where), is_long=False)
        for kind, members in ((t.is_open, OPEN), (~t.is_open, _FINISHED))
        if members & shape.statuses
    ]


def _in_queues(shape: Shape, by_age: bool) -> list[Range]:
    """What the viewer sees by its queue: for an admin, everything."""
    seen: Condition = {
        Scope.EVERYTHING: true(),
        Scope.ALL_CASEWORK: _QUEUE.is_not(None),
        Scope.OWN_QUEUES: among(_QUEUE, "viewer_queues"),
    }[shape.scope]
    queues = [seen]
    if "queue_id" in shape.conditions:
        if shape.scope is Scope.OWN_QUEUES:  # a list of one of the viewer's own queues has no viewer
            return []
        if not by_age:
            queues = [t.queue_id == bindparam("queue_id")]
    elif shape.queue_count == 0 or (shape.queue_count and not by_age):
        queues = [t.queue_id == bindparam(f"queue_{place}") for place in range(shape.queue_count)]

    found, statuses = [], shape.statuses
    if shape.is_breached:
        return [Range(and_(t.is_breached, _only(statuses), seen, _flags(shape)), not by_age)]
    if shape.is_unassigned and statuses != {Status.PENDING}:
        found = [Range(and_(IS_ADRIFT, _only(statuses), seen, _flags(shape)), not by_age)]
        statuses &= {Status.PENDING}
    return found + [
        Range(and_(queue, is_status(status), _flags(shape)))
        for queue in queues
        for status in sorted(statuses)
    ]


def _outside_queues(shape: Shape, by_age: bool) -> list[Range]:
    """The viewer's approval tasks, and what they hold in queues closed to them."""
    found = []
    if shape.scope is Scope.OWN_QUEUES:
        found += _held_by("viewer_id", shape, _QUEUE.is_not(None) & not_(among(_QUEUE, "viewer_queues")))
    if shape.scope is not Scope.EVERYTHING and "queue_id" not in shape.conditions:
        found.append(Range(and_(has_badge(), _only(shape.statuses), _flags(shape)), not by_age))
    return found
