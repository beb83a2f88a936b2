"""What happens when a task's timer comes due."""

from typing import Any

from casework.auth.callers import SYSTEM, Caller
from casework.change import Change, Command, Needs
from casework.deadlines.model import TimerName
from casework.deadlines.timers import APPROACHING, PASSED, Timer, next_due, spend
from casework.tasks.actions import RULES, Action, Who
from casework.tasks.history import record, save
from casework.tasks.lifecycle import DEADLINE_EXCEEDED, perform
from casework.tasks.model import Task

CLIENT_UNRESPONSIVE = "client_unresponsive"

# Each escalating timer's reason, and its event where the task cannot be escalated.
_ESCALATIONS = {
    TimerName.CREATION_DEADLINE: ("deadline_exceeded", "creation_deadline_passed"),
    TimerName.SLA_WARNING: ("sla_deadline_approaching", "sla_warning"),
    TimerName.SLA_BREACH: (DEADLINE_EXCEEDED, "sla_breached"),
}
_CAN_ESCALATE = RULES[Action.SLA_ESCALATE].sources[Who.SYSTEM]


class FireTimers(Command, frozen=True, kw_only=True):
    id: str

    def declare(self, needs: Needs, actor: Caller) -> None:
        needs.tasks.add(self.id)

    def decide(self, change: Change) -> None:
        if task := change.find_task(self.id):
            # Written even if nothing is due, which puts right the row's own due time.
            change.tasks[task.id] = task
            fire_due(change, task)


def fire_due(change: Change, task: Task) -> None:
    change.actor = SYSTEM
    while task.due_at is not None and task.due_at <= change.now and (timer := next_due(task, change.now)):
        task = _fire(change, spend(task, timer), timer)


def _fire(change: Change, task: Task, timer: Timer) -> Task:
    sla: dict[str, Any] = {"slaType": timer.clock.type, "deadline": timer.deadline} if timer.clock else {}
    firing = {"dueAt": timer.due_at, "firedAt": change.now, **sla}
    change.cause = None
    if timer.name in (APPROACHING, PASSED):
        return save(change, task, timer.name, firing)
    change.cause = record(change, task, f"workflow.{timer.name}", firing).id
    if timer.name is TimerName.CLIENT_TIMEOUT:
        return perform(change, task, Action.AUTO_CANCEL, reason=CLIENT_UNRESPONSIVE)
    if timer.name is TimerName.VERIFICATION_TIMEOUT:
        return perform(change, task, Action.AUTO_RESUME)
    reason, event = _ESCALATIONS[timer.name]
    if task.status in _CAN_ESCALATE:
        return perform(change, task, Action.SLA_ESCALATE, reason=reason, **sla)
    return save(change, task, event, {"reason": reason, **sla})
