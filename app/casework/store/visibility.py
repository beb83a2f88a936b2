"""`tasks/visibility.py` in SQL. Every list, count and report starts from these."""

from enum import Enum, auto
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, select, true

from casework.auth.callers import Caller
from casework.store.dialect import among
from casework.store.dialect.reading import unindexed
from casework.store.tables.log import e
from casework.store.tables.records import approval_viewers
from casework.store.tables.tasks import t
from casework.tasks.visibility import badges


class Scope(Enum):
    """The shape of a caller's condition. `viewer_params` gives its values."""

    EVERYTHING = auto()
    ALL_CASEWORK = auto()
    OWN_QUEUES = auto()


def scope_of(caller: Caller | None) -> Scope:
    if caller is None or caller.is_admin:
        return Scope.EVERYTHING
    return Scope.ALL_CASEWORK if caller.is_system else Scope.OWN_QUEUES


def viewer_params(caller: Caller | None) -> dict[str, Any]:
    if caller is None:
        return {}
    me = caller.id if caller.is_staff else None
    return {"viewer_id": me, "viewer_queues": list(caller.queues), "viewer_badges": list(badges(caller))}


OWN_APPROVALS = select(approval_viewers.c.approval_id).where(among(approval_viewers.c.badge, "viewer_badges"))


def has_badge(approval_id: ColumnElement[Any] = t.approval_id) -> ColumnElement[bool]:
    viewers = approval_viewers.c
    # A scalar subquery, which PostgreSQL cannot turn into a join that starts from the viewers.
    badge = select(func.min(viewers.badge)).where(viewers.approval_id == approval_id)
    badge = badge.where(among(unindexed(viewers.badge), "viewer_badges"))
    return approval_id.is_not(None) & badge.scalar_subquery().is_not(None)


def _as_casework(scope: Scope) -> ColumnElement[bool]:
    queue, holder = unindexed(t.queue_id), unindexed(t.assigned_to_id)
    if scope is Scope.ALL_CASEWORK:
        return queue.is_not(None)
    return among(queue, "viewer_queues") | (holder == bindparam("viewer_id"))


def visible(scope: Scope) -> ColumnElement[bool]:
    """For a query over tasks. It never decides which index is read."""
    return true() if scope is Scope.EVERYTHING else _as_casework(scope) | has_badge()


def event_is_visible(scope: Scope, only_approvals: bool = False) -> ColumnElement[bool]:
    if only_approvals:  # said on its own, so that an index can pass over all the casework
        return has_badge(e.approval_id)
    if scope is Scope.EVERYTHING:
        return true()
    by_task = select(_as_casework(scope)).where(t.id == e.subject).scalar_subquery()
    return by_task.is_(True) | has_badge(e.approval_id)
