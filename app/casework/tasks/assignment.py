"""Moving a task to another person or queue."""

from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from casework.approvals.seats import hand_over
from casework.auth.callers import Caller, Role
from casework.change import Change, Needs
from casework.checks import LONG, optional_text, required_text
from casework.errors import invalid, wrong_state
from casework.staff.commands import is_reserved
from casework.staff.cover import Cover, cover_for
from casework.staff.model import User
from casework.tasks.access import TaskCommand
from casework.tasks.actions import Action
from casework.tasks.commands import Act
from casework.tasks.determinations import pair
from casework.tasks.history import save
from casework.tasks.model import DETERMINATION, WAITING, Status, Task
from casework.tasks.routing import check_queue, route

_OBJECTIONS_SHOWN = 5


class Assign(TaskCommand, frozen=True, kw_only=True):
    assigned_to_id: str | UnsetType | None = UNSET
    queue_id: str | UnsetType | None = UNSET
    reason: str | None = None

    def declare(self, needs: Needs, actor: Caller) -> None:
        needs.tasks.add(self.id)
        needs.directory = True

    def decide(self, change: Change) -> Task:
        task = self.task_for(change, Action.ASSIGN)
        optional_text("reason", self.reason, LONG)
        if self.assigned_to_id is UNSET and self.queue_id is UNSET:
            raise invalid("assignedToId", "Give assignedToId, queueId or both.")
        data: dict[str, Any] = {} if self.reason is None else {"reason": self.reason}

        if self.queue_id is not UNSET:
            if task.approval_id is not None:
                raise invalid("queueId", "An approval task is in no queue.")
            check_queue(self.queue_id, change.policy)
            task = route(change, replace(task, chosen_queue_id=self.queue_id))
        if self.assigned_to_id is None:
            if task.approval_id is not None or task.status is Status.IN_PROGRESS or task.status in WAITING:
                raise invalid("assignedToId", "This task needs an assignee. Name someone else.")
            task = replace(task, assigned_to_id=None)
        elif self.assigned_to_id is not UNSET:
            user_id = required_text("assignedToId", self.assigned_to_id)
            if why := _unfit(task, user_id, change.directory().get(user_id)):
                raise invalid("assignedToId", f"{user_id} {why}.")
            cover = _cover(change, task, user_id)
            data |= cover.explanation
            task = replace(task, assigned_to_id=cover.user_id, group=None)

        task = save(
            change, task, "assigned", {"assignedToId": task.assigned_to_id, "queueId": task.queue_id} | data
        )
        if task.approval_id is not None:
            hand_over(change, task)
        elif task.has_determination:
            pair(change, task)
        return task


def _cover(change: Change, task: Task, user_id: str) -> Cover:
    queue = change.policy.queues.get(task.queue_id or "")

    def fits(delegate: User) -> bool:
        # People pick their own delegates, and only a supervisor may show an outsider a closed queue's task.
        may_see = queue is None or queue.is_open_to(delegate.groups)
        return may_see and not _unfit(task, delegate.id, delegate)

    return cover_for(change.directory(), user_id, change.now, fits)


def _unfit(task: Task, user_id: str, user: User | None) -> str | None:
    """Why someone could not work a task. People who have never signed in are taken on trust."""
    if user_id in task.barred_ids:
        return "made this request or has another seat" if task.approval_id else "did the review"
    if is_reserved(user_id):
        return "is not a person's id"
    if user is None:
        return None
    if not user.active:
        return "is deactivated"
    if not user.may_be_staff:
        return "is not a case worker or supervisor"
    if user.roles and task.task_type == DETERMINATION and Role.SUPERVISOR not in user.roles:
        return "is not a supervisor"
    return None


class HandOver(TaskCommand, frozen=True, kw_only=True):
    """One task's part in moving all of a person's work: to a recipient, or back to its queue."""

    from_id: str
    to_ids: tuple[str, ...]
    turn: int  # counted round `to_ids`
    reason: str

    def declare(self, needs: Needs, actor: Caller) -> None:
        needs.tasks.add(self.id)
        needs.directory = True

    def decide(self, change: Change) -> Task:
        task = self.task_for(change, Action.ASSIGN)
        if task.assigned_to_id != self.from_id:
            raise wrong_state(f"The task is no longer held by {self.from_id}.")
        if not self.to_ids:
            if task.status is Status.IN_PROGRESS:
                return Act(id=self.id, action=Action.RELEASE, reason=self.reason).decide(change)
            if task.approval_id is not None or task.status not in (Status.PENDING, Status.ESCALATED):
                raise invalid("toUserIds", "A waiting, in-review or approval task needs a named recipient.")
        to_id = self._recipient(change, task) if self.to_ids else None
        return Assign(id=self.id, assigned_to_id=to_id, reason=self.reason).decide(change)

    def _recipient(self, change: Change, task: Task) -> str:
        """The one whose turn it is, or the next who may take the task."""
        first, objections = self.turn % len(self.to_ids), []
        for user_id in self.to_ids[first:] + self.to_ids[:first]:
            if why := _unfit(task, user_id, change.directory().get(user_id)):
                objections.append(f"{user_id} {why}.")
            elif _cover(change, task, user_id).user_id == self.from_id:
                objections.append(f"{user_id} is away, and their work goes to {self.from_id}.")
            else:
                return user_id
        raise invalid("toUserIds", " ".join(objections[:_OBJECTIONS_SHOWN]))
