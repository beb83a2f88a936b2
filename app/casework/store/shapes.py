"""What a task list's SQL depends on. Lists of one shape and order share a statement."""

from enum import StrEnum
from typing import NamedTuple

from casework.store.search import Search
from casework.store.visibility import Scope
from casework.tasks.model import Status


class Order(StrEnum):
    URGENCY = "urgency"
    DEADLINE = "deadline"
    OLDEST = "oldest"
    NEWEST = "newest"

    @property
    def is_by_age(self) -> bool:
        return self in (Order.OLDEST, Order.NEWEST)


class Shape(NamedTuple):
    statuses: frozenset[Status]
    conditions: tuple[str, ...] = ()
    scope: Scope = Scope.EVERYTHING
    queue_count: int | None = None  # the viewer's, if few enough to merge; bound by `queue_params`
    has_groups: bool = False
    only_breached: bool = False
    only_unassigned: bool = False
    only_approvals: bool = False
    priorities: frozenset[int] | None = None
    search: Search = Search()
    # These two are chosen by `planning`.
    binned: frozenset[Status] = frozenset()  # the statuses that are read from bins
    sees_few_approvals: bool = False

    @property
    def is_narrow(self) -> bool:
        """A search, a subject or a holder leads straight to the few tasks that can be on the list."""
        return self.search.is_found or not {"subject_id", "assigned_to_id"}.isdisjoint(self.conditions)

    @property
    def has_casework(self) -> bool:
        """By its queue. A list of one of the viewer's own queues has no viewer, so any other is closed."""
        is_closed = self.queue_count == 0 or (
            self.scope is Scope.OWN_QUEUES and "queue_id" in self.conditions
        )
        return not (self.only_approvals or is_closed)

    @property
    def has_approvals(self) -> bool:
        """In ranges of their own. An admin's are otherwise read with the casework."""
        if "queue_id" in self.conditions:
            return False
        return self.only_approvals or (
            self.scope is not Scope.EVERYTHING and "task_type" not in self.conditions
        )
