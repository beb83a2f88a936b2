"""What each action does to a task. Mutations, timers and inbound events all come through here."""

from datetime import datetime
from typing import Any

from msgspec.structs import replace

from casework.change import Change
from casework.deadlines import clocks
from casework.deadlines.model import Pause
from casework.tasks.actions import Action, rule_for
from casework.tasks.history import keep, settled
from casework.tasks.model import WAITING, Status, Task
from casework.tasks.routing import prioritise, route

DEADLINE_EXCEEDED = "sla_deadline_exceeded"


def perform(change: Change, task: Task, action: Action, **given: Any) -> Task:
    """Apply an action without asking the guard. Whatever is `given` is kept in the event."""
    rule, now = rule_for(action, task.approval_id is not None), change.now
    data = {key: value for key, value in given.items() if value is not None}
    target, event = rule.target, rule.event
    if target is Status.IN_PROGRESS and action is not Action.CLAIM and task.assigned_to_id is None:
        target = Status.PENDING
    if task.status in WAITING:
        task = _end_wait(task, now)
    # A creation deadline that ran out while it did not apply must not fire on the way back.
    if task.creation_due_at and task.creation_due_at <= now and task.status not in task.creation_from:
        task = replace(task, creation_due_at=None)

    match target:
        case Status.IN_PROGRESS if action is Action.CLAIM:
            data["assignedToId"] = change.actor.id
            task = replace(
                task, status=target, assigned_to_id=change.actor.id, claimed_at=task.claimed_at or now
            )
        case Status.IN_PROGRESS:
            task = replace(task, status=target, blocked_at=None)
        case Status.PENDING:
            task = replace(task, status=target, assigned_to_id=None, cancelled_at=None, blocked_at=None)
            task = enqueue(change, replace(task, outcome=None))
        case Status.ESCALATED:
            first = task.escalated_at if action is Action.SLA_ESCALATE else None
            task = prioritise(replace(task, status=target, escalated_at=first or now))
            if action is Action.SLA_ESCALATE and data["reason"] == DEADLINE_EXCEEDED:
                event = "sla_breached"
        case Status.AWAITING_CLIENT | Status.AWAITING_VERIFICATION:
            timers = change.policy.timers
            timer = timers.client_timeout if target is Status.AWAITING_CLIENT else timers.verification_timeout
            due_at = change.policy.calendar.add(now, timer.after, timer.clock)
            task = replace(task, status=target, blocked_at=now, wait_due_at=due_at)
        case Status.PENDING_REVIEW:
            task = replace(task, status=target, work_by_id=task.assigned_to_id)
        case Status.COMPLETED:
            if action is Action.DECIDE:  # a group's task goes to the member who answered
                task = replace(task, assigned_to_id=change.actor.id)
            notes = data.get("notes")
            task = replace(
                task, status=target, completed_at=now, outcome=data["outcome"], completion_notes=notes
            )
        case Status.CANCELLED:
            task = replace(task, status=target, cancelled_at=now, outcome=data.get("outcome"))

    task = settled(change, task)
    if not task.is_open and task.clocks and clocks.is_breached(task):
        data["slaBreached"] = True
    return keep(change, task, event, data)


def enqueue(change: Change, task: Task) -> Task:
    """Route and prioritise a task that is new or back in pending, and start its creation deadline."""
    timer = change.policy.timers.creation_deadline
    due_at = change.policy.calendar.add(change.now, timer.after, timer.clock)
    task = replace(task, creation_due_at=due_at, creation_from=tuple(map(Status, timer.from_)))
    return prioritise(route(change, task))


def _end_wait(task: Task, now: datetime) -> Task:
    assert task.blocked_at is not None
    pauses = (*task.pauses, Pause(task.blocked_at, now))
    moved = tuple(clocks.recount(clock, pauses) for clock in task.clocks)
    return replace(task, pauses=pauses, clocks=moved, wait_due_at=None)
