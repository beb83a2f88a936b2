"""The tie between an application's review task and the supervisor's approval of its determination."""

from msgspec.structs import replace

from casework.change import Change
from casework.intake.model import Application
from casework.tasks.actions import Action
from casework.tasks.history import save
from casework.tasks.lifecycle import perform
from casework.tasks.model import DETERMINATION, REVIEW, Status, Task

REJECTED = "determination_rejected"


def _tasks(change: Change, application_id: str | None, task_type: str | None) -> list[Task]:
    if application_id is None:
        return []
    change.get(Application, application_id)
    return [
        task
        for task in change.tasks_of(application_id)
        if task.application_id == application_id and task_type in (None, task.task_type)
    ]


def open_tasks(change: Change, application_id: str | None, task_type: str | None = None) -> list[Task]:
    """An application's open casework tasks, or those of one type."""
    return [task for task in _tasks(change, application_id, task_type) if task.is_open]


def _reviews(change: Change, application_id: str | None) -> list[Task]:
    """The open review tasks or, with none, the last one: its worker made the determination."""
    reviews = sorted(_tasks(change, application_id, REVIEW), key=lambda task: task.id)
    return [task for task in reviews if task.is_open] or reviews[-1:]


def pair(change: Change, task: Task) -> None:
    """Bar whoever has the review task from approving it. Call it when either task opens or changes hands."""
    if task.task_type not in (REVIEW, DETERMINATION):
        return
    determinations = open_tasks(change, task.application_id, DETERMINATION)
    reviews = _reviews(change, task.application_id) if determinations else []
    if not reviews:
        return
    workers = {
        worker for review in reviews for worker in (review.assigned_to_id, review.work_by_id) if worker
    }
    for review in reviews:
        change.tasks[review.id] = replace(review, has_determination=True)
    for determination in determinations:
        if set(determination.barred_ids) == workers:
            continue
        barred = replace(determination, barred_ids=tuple(sorted(workers)))
        if barred.status is Status.PENDING and barred.assigned_to_id in workers:  # nobody could claim it
            data = {"assignedToId": None, "queueId": barred.queue_id, "reason": "own_review"}
            save(change, replace(barred, assigned_to_id=None), "assigned", data)
        else:
            change.tasks[barred.id] = barred


def finish_determination(change: Change, review: Task, outcome: str) -> None:
    if review.has_determination:
        for task in open_tasks(change, review.application_id, DETERMINATION):
            perform(change, task, Action.COMPLETE, outcome=outcome)
