"""Saving a task, which always leaves an event."""

from typing import Any

from msgspec.structs import replace

from casework.change import Change
from casework.deadlines.timers import dates
from casework.events import TASK, Event
from casework.tasks.model import Task

# The fields that `created` shows, by their names in the API.
_SNAPSHOT = {
    "id": "id",
    "name": "name",
    "description": "description",
    "status": "status",
    "taskType": "task_type",
    "subjectType": "subject_type",
    "subjectId": "subject_id",
    "programType": "program_type",
    "programs": "programs",
    "parentId": "parent_id",
    "isExpedited": "is_expedited",
    "priority": "priority",
    "queueId": "queue_id",
    "assignedToId": "assigned_to_id",
    "filedAt": "filed_at",
    "slaTypes": "sla_types",
    "slaDeadline": "sla_deadline",
    "statutoryDeadline": "statutory_deadline",
    "approvalId": "approval_id",
    "group": "group",
    "isEscalated": "is_escalated",
    "expiresAt": "expires_at",
}


def snapshot(task: Task) -> dict[str, Any]:
    return {name: getattr(task, attribute) for name, attribute in _SNAPSHOT.items()}


def settled(change: Change, task: Task) -> Task:
    """The task's next version, with the dates that follow from its state."""
    sla_deadline, statutory_deadline, due_at = dates(task)
    return replace(
        task,
        version=task.version + 1,
        updated_at=change.now,
        sla_deadline=sla_deadline,
        statutory_deadline=statutory_deadline,
        due_at=due_at,
    )


def save(change: Change, task: Task, event: str, data: dict[str, Any]) -> Task:
    return keep(change, settled(change, task), event, data)


def save_new(change: Change, task: Task, **data: Any) -> Task:
    task = change.tasks[task.id] = settled(change, task)
    record(change, task, TASK + "created", snapshot(task) | data)
    return task


def save_bar(change: Change, task: Task, barred_ids: tuple[str, ...]) -> None:
    """Who is barred decides `availableActions`, so live lists must hear when it changes."""
    old, new = set(task.barred_ids), set(barred_ids)
    if old != new:
        data = {"barredIds": sorted(new - old), "unbarredIds": sorted(old - new)}
        save(change, replace(task, barred_ids=barred_ids), "bar_changed", data)


def keep(change: Change, task: Task, event: str, data: dict[str, Any]) -> Task:
    """Save a task that is already settled."""
    before = change.task(task.id)
    change.tasks[task.id] = task
    record(change, task, TASK + event, data, before)
    return task


def record(change: Change, task: Task, type_: str, data: dict[str, Any], before: Task | None = None) -> Event:
    before = before or task
    return change.emit(
        type_,
        task.id,
        data,
        approval_id=task.approval_id,
        queue_id=task.queue_id,
        assigned_to_id=task.assigned_to_id,
        group=task.group,
        old_queue_id=before.queue_id if before.queue_id != task.queue_id else None,
        old_assigned_to_id=before.assigned_to_id if before.assigned_to_id != task.assigned_to_id else None,
        old_group=before.group if before.group != task.group else None,
    )
