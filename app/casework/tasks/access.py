"""The checks that every command on an existing task starts with."""

from typing import Any, ClassVar

from casework.approvals.model import Approval
from casework.auth.callers import Caller
from casework.change import Change, Command, Needs
from casework.errors import ErrorCode, Refusal, not_found, wrong_state
from casework.tasks.actions import Action, Objection, objection, refusal
from casework.tasks.model import Task
from casework.tasks.visibility import can_see_task


class TaskCommand(Command, frozen=True, kw_only=True):
    returns: ClassVar[Any] = Task
    id: str
    expected_version: int | None = None

    def declare(self, needs: Needs, actor: Caller) -> None:
        needs.tasks.add(self.id)

    def visible_task(self, change: Change) -> Task:
        task = change.find_task(self.id)
        approval = change.get(Approval, task.approval_id) if task and task.approval_id else None
        if task is None or not can_see_task(change.actor, task, approval):
            raise not_found("task")
        return task

    def task_for(self, change: Change, action: Action) -> Task:
        task = self.visible_task(change)
        why = objection(task, action, change.actor)
        if why is not Objection.ROLE:
            self.check_version(task)
        if why is not None:
            raise refusal(task, action, why)
        return task

    def check_version(self, task: Task) -> None:
        if self.expected_version not in (None, task.version):
            message = f"The task has changed: it is at version {task.version}, not {self.expected_version}."
            raise Refusal(ErrorCode.VERSION_CONFLICT, message, "expectedVersion")

    def check_editable(self, task: Task) -> None:
        self.check_version(task)
        if task.approval_id is not None:
            raise wrong_state("Cannot edit an approval task.")
        if not task.is_open:
            raise wrong_state(f"Cannot edit a task that is {task.status}.")
