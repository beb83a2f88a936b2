"""What is worth a mail, and who gets it."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from enum import StrEnum

from msgspec import Struct

from casework.auth.callers import STAFF, Role
from casework.change import Change
from casework.events import APPROVAL, TASK, Event
from casework.policy import Queue
from casework.staff.model import User


class Occasion(StrEnum):
    APPROVAL = "approval"
    HANDED_OVER = "handed_over"
    REMINDER = "reminder"
    ESCALATION = "escalation"
    BREACH = "breach"
    STATUTORY_BREACH = "statutory_breach"


_BREACHES = {
    TASK + "sla_breached": Occasion.BREACH,
    TASK + "statutory_deadline_passed": Occasion.STATUTORY_BREACH,
}


class Notice(Struct, frozen=True, omit_defaults=True):
    """Mail still to be sent. Addresses are looked up at sending, so queueing it reads nothing."""

    id: str
    occasion: Occasion
    task_id: str
    due_at: datetime  # by the real clock, even in a sandbox
    assigned_to_id: str | None = None
    group: str | None = None
    queue_id: str | None = None
    barred_ids: tuple[str, ...] = ()
    done_ids: tuple[str, ...] = ()  # the people whom a retry leaves out
    attempts: int = 0


def queue_notices(change: Change) -> None:
    """A follower of the write path."""
    for event in change.events:
        if event.approval_id is not None or event.type in _BREACHES:
            for occasion, task_id in _occasions(change, event):
                task = change.task(task_id)
                place = (task.assigned_to_id, task.group, task.queue_id, task.barred_ids)
                change.put(Notice(change.new_id(), occasion, task_id, datetime.now(UTC), *place))


def _occasions(change: Change, event: Event) -> Iterator[tuple[Occasion, str]]:
    if event.type in _BREACHES:
        yield _BREACHES[event.type], event.subject
    elif event.type == TASK + "created":
        yield (
            (Occasion.ESCALATION if change.task(event.subject).is_escalated else Occasion.APPROVAL),
            event.subject,
        )
    elif event.type == TASK + "assigned" and (event.old_assigned_to_id or event.old_group):
        yield Occasion.HANDED_OVER, event.subject
    elif event.type == APPROVAL + "reminded":
        yield from ((Occasion.REMINDER, task_id) for task_id in event.data["taskIds"])


def recipients(notice: Notice, directory: Mapping[str, User], queues: Mapping[str, Queue]) -> list[User]:
    def reachable(*users: User | None) -> list[User]:
        return [user for user in users if user and user.active and user.email]

    holder = directory.get(notice.assigned_to_id or "")
    if notice.occasion in _BREACHES.values():
        if holder and (found := reachable(holder, directory.get(holder.supervisor_id or ""))):
            return found
        queue = queues.get(notice.queue_id or "")
        supervisors = (user for user in directory.values() if Role.SUPERVISOR in user.roles)
        return reachable(*(user for user in supervisors if queue is None or queue.is_open_to(user.groups)))
    if notice.assigned_to_id is not None:
        return reachable(holder)
    members = (user for user in directory.values() if notice.group in user.groups)
    return reachable(
        *(user for user in members if STAFF & {*user.roles} and user.id not in notice.barred_ids)
    )
