"""Applying the policy to a task: its queue, its priority and its SLAs."""

from collections.abc import Iterable

from msgspec.structs import replace

from casework.change import Change
from casework.deadlines.selection import expedited_start, select_clocks
from casework.errors import invalid
from casework.intake.model import Application
from casework.policy import Facts, Policy
from casework.tasks.model import EXPEDITED, NORMAL, REVIEW, Task


def application_of(change: Change, task: Task) -> Application | None:
    return change.get(Application, task.application_id) if task.application_id else None


def facts_of(task: Task, application: Application | None) -> Facts:
    program_type = (task.program_type or "").strip().lower()
    programs = application.programs if application else ()
    return Facts(
        task_type=task.task_type or "",
        subject_type=task.subject_type or "",
        program_type=program_type,
        programs=programs or ((program_type,) if program_type else ()),
        is_expedited=task.is_expedited,
        data=application.data if application else {},
    )


def route(change: Change, task: Task) -> Task:
    facts = facts_of(task, application_of(change, task))
    chosen = task.chosen_queue_id
    queue_id = chosen if chosen in change.policy.queues else change.policy.route(facts)
    return replace(task, queue_id=queue_id, programs=facts.programs)


def prioritise(task: Task) -> Task:
    if task.is_expedited and (task.chosen_priority is None or task.expedited_since_choice):
        priority = EXPEDITED
    else:
        priority = task.chosen_priority or NORMAL
    return task if priority == task.priority else replace(task, priority=priority)


def expedite(task: Task, is_expedited: bool) -> Task:
    if is_expedited == task.is_expedited:
        return task
    outranks = is_expedited and task.chosen_priority is not None
    return prioritise(replace(task, is_expedited=is_expedited, expedited_since_choice=outranks))


def reselect_clocks(change: Change, task: Task) -> Task:
    application = application_of(change, task)
    discovered_at = application.discovered_at if application and task.task_type == REVIEW else None
    if application and application.ended_at and not application.is_expedited:
        discovered_at = expedited_start(task)  # an ended application forgets it; a reopened task must not
    return select_clocks(task, facts_of(task, application), change.policy, discovered_at)


def check_queue(queue_id: str | None, policy: Policy) -> None:
    if queue_id is not None and queue_id not in policy.queues:
        raise invalid("queueId", "There is no such queue.")


def check_sla_types(field: str, sla_types: Iterable[str], policy: Policy) -> None:
    for sla_type in sla_types:
        if sla_type not in policy.slas:
            known = ", ".join(policy.slas) or "none"
            raise invalid(field, f"There is no SLA type {sla_type[:100]!r}. The policy has: {known}.")
