"""Changing a task's fields, and commenting on it."""

from datetime import datetime

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from casework.change import Change
from casework.checks import LONG, optional_text, required_text
from casework.deadlines.selection import choose_types, deadline_by_hand, expedited_start, set_by_hand
from casework.errors import forbidden
from casework.events import TASK
from casework.tasks.access import TaskCommand
from casework.tasks.creation import check_may_set_terms, with_application
from casework.tasks.history import keep, record, settled, snapshot
from casework.tasks.model import Task
from casework.tasks.routing import check_queue, check_sla_types, expedite, reselect_clocks, route

_WHO_UPDATES = "Only the assignee, a supervisor or system may update a task."


class UpdateTask(TaskCommand, frozen=True, kw_only=True):
    name: str | UnsetType | None = UNSET
    description: str | UnsetType | None = UNSET
    program_type: str | UnsetType | None = UNSET
    is_expedited: bool | UnsetType | None = UNSET
    queue_id: str | UnsetType | None = UNSET
    sla_types: tuple[str, ...] | UnsetType | None = UNSET
    sla_deadline: datetime | UnsetType | None = UNSET

    def decide(self, change: Change) -> Task:
        before = task = self.visible_task(change)
        actor, policy = change.actor, change.policy
        if not (actor.is_staff or actor.is_system):
            raise forbidden(_WHO_UPDATES)
        terms = {"queueId": self.queue_id, "slaTypes": self.sla_types, "slaDeadline": self.sla_deadline}
        check_may_set_terms(actor, [field for field, value in terms.items() if value is not UNSET])
        self.check_editable(task)
        if not (actor.is_supervisor or actor.is_system or task.assigned_to_id == actor.id):
            raise forbidden(_WHO_UPDATES)

        if self.name is not UNSET:
            task = replace(task, name=required_text("name", self.name))
        if self.description is not UNSET:
            optional_text("description", self.description, LONG)
            task = replace(task, description=self.description)
        if self.program_type is not UNSET:
            optional_text("programType", self.program_type)
            task = replace(task, program_type=self.program_type)
        if self.is_expedited is not UNSET:
            task = expedite(task, bool(self.is_expedited))
        if self.queue_id is not UNSET:
            check_queue(self.queue_id, policy)
            task = replace(task, chosen_queue_id=self.queue_id)
        if self.sla_types is not UNSET:
            sla_types = tuple(dict.fromkeys(self.sla_types or ()))
            check_sla_types("slaTypes", set(sla_types) - set(task.sla_types), policy)
            task = choose_types(task, sla_types)
        if self.sla_deadline is not UNSET:
            task = set_by_hand(task, self.sla_deadline, change.now, policy)

        if task.program_type != before.program_type or self.queue_id is not UNSET:
            task = route(change, task)
        if any(getattr(task, f) != getattr(before, f) for f in ("program_type", "is_expedited", "sla_types")):
            task = reselect_clocks(change, task)
        return save_update(change, task)


def save_update(change: Change, task: Task) -> Task:
    """Save an edited task with an `updated` event that lists what differs, if anything does."""
    before = change.task(task.id)
    if task == before:
        return before
    task = settled(change, task)
    old, new = (
        snapshot(version)
        | {"chosenQueueId": version.chosen_queue_id, "chosenDeadline": deadline_by_hand(version)}
        for version in (before, task)
    )
    changed = [field for field in new if old[field] != new[field]]
    # A choice is listed on its own only where it leaves the visible value as it was.
    for choice, value in (("chosenQueueId", "queueId"), ("chosenDeadline", "slaDeadline")):
        if choice in changed and value in changed:
            changed.remove(choice)
    changes = [{"field": field, "before": old[field], "after": new[field]} for field in changed]
    return keep(change, task, "updated", {"changes": changes})


def catch_up(change: Change, task: Task) -> Task:
    """Inbound events pass a cancelled review by, so on reopening it learns what they said."""
    # One that has had the expedited clock heard the news, and what people did about it stands.
    if expedited_start(task) is None and (informed := with_application(change, task)) != task:
        return save_update(change, reselect_clocks(change, informed))
    return task


class Comment(TaskCommand, frozen=True, kw_only=True):
    text: str

    def decide(self, change: Change) -> Task:
        task = self.visible_task(change)
        if not (change.actor.is_staff or change.actor.is_system):
            raise forbidden("Only staff or system may comment on a task.")
        self.check_version(task)
        # The version stays, so that a comment never makes a colleague's action conflict.
        change.tasks[task.id] = task
        record(change, task, TASK + "commented", {"text": required_text("text", self.text, LONG)})
        return task
