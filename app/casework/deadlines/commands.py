"""The explicit ways to change an SLA: extend it, or remove it."""

from msgspec.structs import replace

from casework.change import Change
from casework.checks import LONG, required_text
from casework.deadlines import clocks
from casework.deadlines.durations import Duration
from casework.deadlines.model import MANUAL, Clock, Extension
from casework.deadlines.selection import choose_types
from casework.deadlines.timers import BREACH, WARNING
from casework.errors import forbidden, invalid
from casework.tasks.access import TaskCommand
from casework.tasks.history import save
from casework.tasks.model import Task
from casework.tasks.routing import check_sla_types, reselect_clocks


class SlaCommand(TaskCommand, frozen=True, kw_only=True):
    type: str
    reason: str

    def clock(self, task: Task) -> Clock:
        required_text("reason", self.reason, LONG)
        running = {clock.type: clock for clock in clocks.running(task)}
        if self.type not in running:
            raise invalid("type", f"The task has no such SLA. It has: {', '.join(running) or 'none'}.")
        return running[self.type]


class ExtendSla(SlaCommand, frozen=True, kw_only=True):
    by: Duration

    def decide(self, change: Change) -> Task:
        task = self.visible_task(change)
        if not change.actor.is_supervisor:
            raise forbidden("Only a supervisor may extend an SLA.")
        self.check_editable(task)
        clock = self.clock(task)
        extension = Extension(change.now, self.by, change.actor.id, self.reason)
        extended = clocks.recount(replace(clock, extensions=(*clock.extensions, extension)), task.pauses)
        counted_to = clocks.paused_since(task, clock) or change.now
        if extended.deadline <= counted_to:
            raise invalid("by", f"The deadline would be {extended.deadline.isoformat()}, still in the past.")
        # It is a new deadline, with a warning and a breach of its own. But a warning that would
        # repeat at once would only escalate the task that the supervisor is looking at.
        is_near = clock.warning and clock.calendar.before(extended.deadline, clock.warning) <= counted_to
        renewed = (BREACH,) if is_near else (WARNING, BREACH)
        fired = tuple(name for name in clock.fired if name not in renewed)
        data = {
            "slaType": self.type,
            "by": self.by,
            "before": clock.deadline,
            "after": extended.deadline,
            "reason": self.reason,
        }
        return save(change, clocks.swap(task, clock, replace(extended, fired=fired)), "sla_extended", data)


class RemoveSla(SlaCommand, frozen=True, kw_only=True):
    replace_with: str | None = None

    def decide(self, change: Change) -> Task:
        task = self.visible_task(change)
        if not (change.actor.is_supervisor or change.actor.is_system):
            raise forbidden("Only a supervisor or system may remove an SLA.")
        self.check_editable(task)
        clock = self.clock(task)
        if self.type == MANUAL:
            raise invalid("type", "Clear a deadline set by hand with updateTask.")
        if self.replace_with == self.type:
            raise invalid("replaceWith", "An SLA cannot replace itself.")
        added = () if self.replace_with is None else (self.replace_with,)
        check_sla_types("replaceWith", added, change.policy)
        task = clocks.swap(task, clock, replace(clock, dropped=True, removed=True))
        chosen = tuple(name for name in dict.fromkeys(task.sla_types + added) if name != self.type)
        data = {
            "slaType": self.type,
            "statutoryDeadline": clock.statutory_deadline,
            "replacedWith": self.replace_with,
            "reason": self.reason,
        }
        return save(change, reselect_clocks(change, choose_types(task, chosen)), "sla_removed", data)
