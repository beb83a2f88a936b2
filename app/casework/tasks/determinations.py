"""The tie between an application's review task and the supervisor's approval of its determination."""

from msgspec.structs import replace

from casework.change import Change
from casework.tasks.actions import Action
from casework.tasks.history import save, save_bar
from casework.tasks.lifecycle import perform
from casework.tasks.model import DETERMINATION, REVIEW, Status, Task

REJECTED = "determination_rejected"


def _tasks(change: Change, application_id: str | None, task_type: str | None) -> list[Task]:
    if application_id is None:
        return []
    return [
        task
        for task in change.tasks_of(application_id)
        if task.application_id == application_id and task_type in (None, task.task_type)
    ]


def open_tasks(change: Change, application_id: str | None, task_type: str | None = None) -> list[Task]:
    """An application's open casework tasks, or those of one type."""
    return [task for task in _tasks(change, application_id, task_type) if task.is_open]


def _reviews(change: Change, application_id: str | None) -> list[Task]:
    """Those behind the determination: the open ones or, with none, the last, and any that they follow up."""
    reviews = sorted(_tasks(change, application_id, REVIEW), key=lambda task: task.id)
    by_id: dict[str | None, Task] = {review.id: review for review in reviews}
    found = [review for review in reviews if review.is_open] or reviews[-1:]
    for review in found:  # it grows as parents are found
        if parent := by_id.get(review.parent_id):
            found.append(parent)
    return found


def _workers(reviews: list[Task]) -> tuple[str, ...]:
    workers = {worker for review in reviews for worker in (review.assigned_to_id, review.work_by_id)}
    return tuple(sorted(filter(None, workers)))


def with_bar(change: Change, task: Task) -> Task:
    """A determination task that is about to be created, barred to those who worked its review."""
    reviews = _reviews(change, task.application_id) if task.task_type == DETERMINATION else []
    return replace(task, barred_ids=_workers(reviews)) if reviews else task


def pair(change: Change, task: Task) -> None:
    """Bar whoever has the review task from approving it. Call it when either task opens or changes hands."""
    if task.task_type not in (REVIEW, DETERMINATION):
        return
    determinations = open_tasks(change, task.application_id, DETERMINATION)
    reviews = _reviews(change, task.application_id) if determinations else []
    if not reviews:
        return
    for review in reviews:
        if not review.has_determination:  # no caller sees this, so it needs no event
            change.tasks[review.id] = replace(review, has_determination=True)
    workers = _workers(reviews)
    for held in determinations:
        if held.status is Status.PENDING and held.assigned_to_id in workers:  # nobody could claim it
            data = {"assignedToId": None, "queueId": held.queue_id, "reason": "own_review"}
            save(change, replace(held, assigned_to_id=None, barred_ids=workers), "assigned", data)
        else:
            save_bar(change, held, workers)


def finish_determination(change: Change, review: Task, outcome: str) -> None:
    if review.has_determination:
        for task in open_tasks(change, review.application_id, DETERMINATION):
            perform(change, task, Action.COMPLETE, outcome=outcome)
