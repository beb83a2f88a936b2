"""The actions that callers take on a task."""

from msgspec.structs import replace

from casework.auth.callers import Caller
from casework.change import Change, Command, Needs
from casework.checks import LONG, optional_id, optional_text, required_text
from casework.errors import forbidden, invalid
from casework.tasks.access import TaskCommand
from casework.tasks.actions import Action, objection
from casework.tasks.creation import open_follow_up
from casework.tasks.determinations import REJECTED, finish_determination, pair
from casework.tasks.editing import catch_up
from casework.tasks.firing import CLIENT_UNRESPONSIVE
from casework.tasks.history import save
from casework.tasks.lifecycle import perform
from casework.tasks.model import EXPEDITED, LOW, Status, Task
from casework.tasks.routing import prioritise
from casework.tasks.visibility import can_see_task


class Act(TaskCommand, frozen=True, kw_only=True):
    """Any action that moves a task from one state to another."""

    action: Action
    outcome: str | None = None
    reason: str | None = None
    notes: str | None = None
    create_follow_up: bool | None = None
    causation_id: str | None = None

    def decide(self, change: Change) -> Task:
        action = self.action
        task = self.task_for(change, action)
        if self.outcome is not None:
            required_text("outcome", self.outcome)
        if self.reason is not None:
            required_text("reason", self.reason, LONG)
        optional_text("notes", self.notes, LONG)
        optional_id("causationId", self.causation_id)

        change.cause = self.causation_id
        reason = CLIENT_UNRESPONSIVE if action is Action.AUTO_CANCEL else self.reason
        task = perform(change, task, action, outcome=self.outcome, reason=reason, notes=self.notes)
        change.cause = change.events[-1].id
        if action in (Action.APPROVE, Action.RETURN_TO_WORKER):
            finish_determination(change, task, self.outcome or REJECTED)
        elif action is Action.REOPEN:
            pair(change, catch_up(change, task))
        elif task.has_determination:
            pair(change, task)
        if self.create_follow_up:
            open_follow_up(change, task)
        return task


class SetPriority(TaskCommand, frozen=True, kw_only=True):
    priority: int | None = None
    reason: str | None = None

    def decide(self, change: Change) -> Task:
        task = self.task_for(change, Action.SET_PRIORITY)
        if self.priority is not None and not EXPEDITED <= self.priority <= LOW:
            raise invalid("priority", "priority is 1 (expedited), 2 (high), 3 (normal) or 4 (low).")
        optional_text("reason", self.reason, LONG)
        task = prioritise(replace(task, chosen_priority=self.priority, expedited_since_choice=False))
        return save(change, task, "priority_changed", {"priority": task.priority, "reason": self.reason})


class ClaimNext(Command, frozen=True, kw_only=True):
    returns = Task | None
    queue_id: str | None = None

    def declare(self, needs: Needs, actor: Caller) -> None:
        if actor.is_staff:
            needs.candidates.append((actor, self.queue_id))

    def decide(self, change: Change) -> Task | None:
        actor = change.actor
        if not actor.is_staff:
            raise forbidden("Only a case worker or supervisor may claim a task.")
        if self.queue_id is not None and self.queue_id not in actor.queues:
            raise invalid("queueId", "There is no such queue.")
        # The one locked for this caller is among them, but another command may have loaded a better one.
        claimable = [
            task
            for task in change.state.tasks.values()
            if task is not None
            and task.status is Status.PENDING
            and self.queue_id in (None, task.queue_id)
            and can_see_task(actor, task, None)
            and objection(task, Action.CLAIM, actor) is None
        ]
        if not claimable:
            return None
        best = min(claimable, key=lambda task: (task.assigned_to_id is None, task.urgency))
        return Act(id=best.id, action=Action.CLAIM).decide(change)
