"""New tasks: made by hand, from an application, or as a follow-up."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from casework.auth.callers import Caller
from casework.change import Change, Command, Needs
from casework.checks import LONG, optional_id, optional_text, required_text
from casework.deadlines.selection import SNAP_EXPEDITED, choose_types, inherited, set_by_hand
from casework.errors import forbidden, invalid
from casework.intake.model import Application
from casework.tasks.determinations import pair, with_bar
from casework.tasks.history import save_new
from casework.tasks.lifecycle import enqueue
from casework.tasks.model import APPROVAL, DETERMINATION, REVIEW, Task, is_application
from casework.tasks.pushing import push
from casework.tasks.routing import application_of, check_queue, check_sla_types, expedite, reselect_clocks

# A filing date this far ahead is a mistake, not a difference of clocks or zones.
FILING_LEEWAY = timedelta(days=1)


class CreateTask(Command, frozen=True, kw_only=True):
    returns = Task
    name: str
    description: str | None = None
    task_type: str | None = None
    subject_type: str | None = None
    subject_id: str | None = None
    program_type: str | None = None
    is_expedited: bool | None = None
    queue_id: str | None = None
    filed_at: datetime | None = None
    sla_types: tuple[str, ...] | None = None
    sla_deadline: datetime | None = None

    def declare(self, needs: Needs, actor: Caller) -> None:
        if self.subject_id is not None and is_application(self.subject_type):
            needs.records.add((Application, self.subject_id))
            if self.task_type in (REVIEW, DETERMINATION):
                needs.subjects.add(self.subject_id)

    def decide(self, change: Change) -> Task:
        return open_task(change, self.draft(change, change.new_id()))

    def draft(self, change: Change, task_id: str) -> Task:
        if not (change.actor.is_staff or change.actor.is_system):
            raise forbidden("Only staff or system may create a task.")
        terms = {"queueId": self.queue_id, "slaTypes": self.sla_types, "slaDeadline": self.sla_deadline}
        check_may_set_terms(change.actor, [field for field, value in terms.items() if value])
        required_text("name", self.name)
        optional_text("description", self.description, LONG)
        optional_text("taskType", self.task_type)
        optional_text("subjectType", self.subject_type)
        optional_text("programType", self.program_type)
        optional_id("subjectId", self.subject_id)
        check_queue(self.queue_id, change.policy)
        check_sla_types("slaTypes", self.sla_types or (), change.policy)
        if self.task_type == APPROVAL:
            raise invalid("taskType", "Tasks of type approval come from requestApproval.")
        if self.filed_at and self.filed_at > change.now + FILING_LEEWAY:
            raise invalid("filedAt", "filedAt is in the future.")
        task = Task(
            task_id,
            self.name,
            change.now,
            change.now,
            description=self.description,
            task_type=self.task_type,
            subject_type=self.subject_type,
            subject_id=self.subject_id,
            program_type=self.program_type,
            is_expedited=bool(self.is_expedited),
            chosen_queue_id=self.queue_id,
            filed_at=self.filed_at,
            sla_types=tuple(dict.fromkeys(self.sla_types or ())),
        )
        return set_by_hand(task, self.sla_deadline, change.now, change.policy) if self.sla_deadline else task


def check_may_set_terms(actor: Caller, fields: list[str]) -> None:
    if fields and not (actor.is_supervisor or actor.is_system):
        raise forbidden(f"Only a supervisor or system may set {fields[0]}.", fields[0])


def open_task(change: Change, task: Task) -> Task:
    if task.parent_id is None:
        task = with_application(change, task)
    task = save_new(change, reselect_clocks(change, enqueue(change, with_bar(change, task))))
    pair(change, push(change, task))
    return change.task(task.id)


def with_application(change: Change, task: Task) -> Task:
    """Give a review task what is known of its application: when it was filed, and if it is expedited."""
    application = application_of(change, task) if task.task_type == REVIEW else None
    if application is None:
        return task
    if task.filed_at is None and application.is_live:
        task = replace(task, filed_at=application.filed_at)
    if not application.is_expedited:
        return task
    if SNAP_EXPEDITED in change.policy.slas and SNAP_EXPEDITED not in task.sla_types:
        task = choose_types(task, (*task.sla_types, SNAP_EXPEDITED))
    return expedite(task, True)


def open_follow_up(change: Change, parent: Task) -> Task:
    task = Task(
        change.new_id(),
        parent.name,
        change.now,
        change.now,
        description=parent.description,
        task_type=parent.task_type,
        subject_type=parent.subject_type,
        subject_id=parent.subject_id,
        program_type=parent.program_type,
        is_expedited=parent.is_expedited,
        parent_id=parent.id,
        filed_at=parent.filed_at or parent.created_at,
        # It repeats the parent's text, so it must not surface in a queue more open than the parent's.
        chosen_queue_id=parent.chosen_queue_id,
        barred_ids=parent.barred_ids,
        opened_at=parent.opened_at,
        clocks=inherited(parent),
    )
    return open_task(change, task)
