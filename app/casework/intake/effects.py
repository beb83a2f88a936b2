"""What each inbound event does. Each returns why it was ignored, or None if it was applied."""

from collections.abc import Callable
from datetime import datetime

from msgspec.structs import replace

from casework.change import Change
from casework.intake.envelope import Envelope
from casework.intake.model import Application
from casework.tasks.actions import Action
from casework.tasks.creation import FILING_LEEWAY, open_task, with_application
from casework.tasks.determinations import REJECTED, open_tasks, pair
from casework.tasks.editing import save_update
from casework.tasks.lifecycle import perform
from casework.tasks.model import DETERMINATION, REVIEW, WAITING, Status, Task
from casework.tasks.routing import expedite, reselect_clocks, route

CLOSED, WITHDRAWN = "application_closed", "application_withdrawn"
Effect = Callable[[Change, Application, Envelope, datetime], str | None]


def submitted(change: Change, application: Application, event: Envelope, time: datetime) -> str | None:
    programs = event.programs()
    filed_at = _not_ahead(change, event.date("filedAt", change.policy) or time)
    if application.ended_after(time):
        return "The application was closed or withdrawn later."
    known = application
    if known.submitted_at is None or time >= known.submitted_at:
        application = replace(known, programs=programs or known.programs, data=event.data or known.data)
        application = change.put(replace(application, submitted_at=time, filed_at=filed_at))
    is_news = (application.programs, application.data) != (known.programs, known.data)
    # Tasks that are already open learn of its programs. A review also gains their deadlines.
    for task in open_tasks(change, application.id):
        if task.task_type == REVIEW:
            task = replace(task, filed_at=min(filed_at, task.filed_at or task.created_at))
        if is_news:
            task = route(change, task)
        if task != change.task(task.id):
            save_update(change, reselect_clocks(change, task))
    if not open_tasks(change, application.id, REVIEW):
        _open_review(change, replace(application, submitted_at=time, filed_at=filed_at))
    return None if change.events else "A review task is already open."


def expedited(change: Change, application: Application, event: Envelope, time: datetime) -> str | None:
    discovered_at = event.date("discoveredAt", change.policy)
    discovered_at = discovered_at and _not_ahead(change, discovered_at)
    if application.ended_after(time):
        return "The application was closed or withdrawn later."
    if application.is_expedited:
        # Of two reports, the one that starts the clock first stands. No date means from filing.
        earlier = application.discovered_at
        discovered_at = min(discovered_at, earlier) if discovered_at and earlier else None
    expedited_at = _latest(application.expedited_at, time)
    change.put(replace(application, expedited_at=expedited_at, discovered_at=discovered_at))
    for task in open_tasks(change, application.id, REVIEW):
        save_update(change, reselect_clocks(change, with_application(change, task)))
    for task in open_tasks(change, application.id, DETERMINATION):
        save_update(change, reselect_clocks(change, expedite(task, True)))
    return None


def approval_needed(change: Change, application: Application, event: Envelope, time: datetime) -> str | None:
    if application.ended_after(time) or application.rejected_after(time):
        return "The application was closed, withdrawn or rejected later."
    _ask_for_approval(
        change,
        change.put(replace(application, approval_needed_at=_latest(application.approval_needed_at, time))),
    )
    return None


def rejected(change: Change, application: Application, event: Envelope, time: datetime) -> str | None:
    application = change.put(replace(application, rejected_at=_latest(application.rejected_at, time)))
    determinations = _open_by(change, application, time, DETERMINATION)
    asked_again = application.approval_needed_at is not None and application.approval_needed_at > time
    if asked_again and not determinations:
        return "Approval was asked for again later."
    for task in _open_by(change, application, time, REVIEW):
        if task.status is Status.PENDING_REVIEW:
            perform(change, task, Action.RETURN_TO_WORKER, reason=REJECTED)
    for task in determinations:
        perform(change, task, Action.COMPLETE, outcome=REJECTED)
    if _is_asked_after(application, time):
        _ask_for_approval(change, application)
    return None


def closed(change: Change, application: Application, event: Envelope, time: datetime) -> str | None:
    def finish(task: Task) -> None:
        is_unheld = task.status is Status.PENDING or (
            task.status is Status.ESCALATED and not task.assigned_to_id
        )
        if task.task_type == REVIEW and is_unheld:
            perform(change, task, Action.CANCEL, reason=CLOSED)
        elif task.task_type == REVIEW and task.status is Status.PENDING_REVIEW:
            perform(change, task, Action.APPROVE, outcome=CLOSED)
        elif task.task_type in (REVIEW, DETERMINATION):
            perform(change, task, Action.COMPLETE, outcome=CLOSED)

    _end(change, application, time, finish)
    return None


def withdrawn(change: Change, application: Application, event: Envelope, time: datetime) -> str | None:
    _end(change, application, time, lambda task: perform(change, task, Action.CANCEL, reason=WITHDRAWN))
    return None


EFFECTS: dict[str, Effect] = {
    "intake.application.submitted": submitted,
    "eligibility.application.expedited": expedited,
    "intake.determination.approval_needed": approval_needed,
    "intake.determination.rejected": rejected,
    "intake.application.closed": closed,
    "intake.application.withdrawn": withdrawn,
}


def _end(change: Change, application: Application, time: datetime, finish: Callable[[Task], object]) -> None:
    application = replace(application, ended_at=_latest(application.ended_at, time))
    if application.expedited_at and application.expedited_at <= time:
        application = replace(application, expedited_at=None, discovered_at=None)
    change.put(application)
    ending = _open_by(change, application, time)
    for task in ending:
        finish(task)
    # A later event may have overtaken this one, and opened nothing because the old task was still open.
    ended_types = {task.task_type for task in ending}
    resubmitted = _stands_after(application, application.submitted_at, time)
    if REVIEW in ended_types and resubmitted and not open_tasks(change, application.id, REVIEW):
        _open_review(change, application)
    if DETERMINATION in ended_types and _is_asked_after(application, time):
        _ask_for_approval(change, application)


def _stands_after(application: Application, seen_at: datetime | None, time: datetime) -> bool:
    """Whether an event already seen is later than `time`, and the application has not ended since."""
    return seen_at is not None and seen_at > time and not application.ended_after(seen_at)


def _is_asked_after(application: Application, time: datetime) -> bool:
    asked_at = application.approval_needed_at
    is_rejected = asked_at is not None and application.rejected_after(asked_at)
    return _stands_after(application, asked_at, time) and not is_rejected


def _open_review(change: Change, application: Application) -> None:
    task = _draft(change, application, REVIEW, "Review application")
    open_task(change, replace(task, filed_at=application.filed_at, opened_at=application.submitted_at))


def _ask_for_approval(change: Change, application: Application) -> None:
    for task in open_tasks(change, application.id, REVIEW):
        if task.status in WAITING:
            task = perform(change, task, Action.RESUME)
        if task.status in (Status.IN_PROGRESS, Status.ESCALATED):
            pair(change, perform(change, task, Action.SUBMIT_FOR_REVIEW))
    if not open_tasks(change, application.id, DETERMINATION):
        task = _draft(change, application, DETERMINATION, "Approve determination")
        # It holds up the review, so it is as urgent.
        is_expedited = application.is_expedited or any(
            review.is_expedited for review in open_tasks(change, application.id, REVIEW)
        )
        open_task(change, replace(task, opened_at=application.approval_needed_at, is_expedited=is_expedited))


def _draft(change: Change, application: Application, task_type: str, title: str) -> Task:
    return Task(
        change.new_id(),
        f"{title} {application.id[:170]}",
        change.now,
        change.now,
        task_type=task_type,
        subject_type="application",
        subject_id=application.id,
        program_type=application.programs[0] if len(application.programs) == 1 else None,
    )


def _open_by(
    change: Change, application: Application, time: datetime, task_type: str | None = None
) -> list[Task]:
    """The open tasks that an event of this time is about. One made by hand follows its submission."""

    def opened_at(task: Task) -> datetime | None:
        if (
            task.opened_at is None
            and application.submitted_at
            and application.submitted_at <= task.created_at
        ):
            return application.submitted_at
        return task.opened_at

    return [
        task for task in open_tasks(change, application.id, task_type) if (opened_at(task) or time) <= time
    ]


def _latest(known: datetime | None, time: datetime) -> datetime:
    return time if known is None else max(known, time)


def _not_ahead(change: Change, time: datetime) -> datetime:
    """A mistyped year must not put off a deadline, and refusing the event would lose the application."""
    return change.now if time > change.now + FILING_LEEWAY else time
