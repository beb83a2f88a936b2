"""Which clocks a task has."""

from datetime import datetime

from msgspec.structs import replace

from casework.deadlines import clocks
from casework.deadlines.model import MANUAL, Clock
from casework.policy import Facts, Policy, holds
from casework.tasks.model import Task

SNAP_EXPEDITED = "snap_expedited"


def select_clocks(task: Task, facts: Facts, policy: Policy, discovered_at: datetime | None = None) -> Task:
    """Start the clocks that now apply and drop those that no longer do, except statutory ones."""

    def applies(sla_type: str, when: str | None) -> bool:
        return sla_type in task.sla_types or (when is not None and holds(when, facts))

    def start_of(sla_type: str, statutory: bool) -> datetime:
        if sla_type == SNAP_EXPEDITED and discovered_at:
            return discovered_at
        if task.parent_id and not statutory:  # a follow-up inherits only what the law counts
            return task.created_at
        return task.filed_at or task.created_at

    def reviewed(clock: Clock) -> Clock:
        if clock.type == MANUAL or clock.removed:
            return clock
        if not clock.statutory:
            clock = replace(clock, dropped=not applies(clock.type, clock.when))
        if clock.type == SNAP_EXPEDITED and task.parent_id and not discovered_at:
            return clock
        return clocks.start_earlier(clock, start_of(clock.type, clock.statutory), task.pauses)

    known = {clock.type for clock in task.clocks}
    started = [
        clocks.start(sla_type, start_of(sla_type, terms.statutory), task.pauses, policy)
        for sla_type, terms in policy.slas.items()
        if sla_type not in known and applies(sla_type, terms.when)
    ]
    return replace(task, clocks=(*map(reviewed, task.clocks), *started))


def expedited_start(task: Task) -> datetime | None:
    return next((clock.started_at for clock in task.clocks if clock.type == SNAP_EXPEDITED), None)


def choose_types(task: Task, sla_types: tuple[str, ...]) -> Task:
    """Choosing a type afresh also undoes its removal."""
    added = set(sla_types) - set(task.sla_types)
    restored = (replace(c, dropped=False, removed=False) if c.type in added else c for c in task.clocks)
    return replace(task, sla_types=sla_types, clocks=tuple(restored))


def deadline_by_hand(task: Task) -> datetime | None:
    return next((clock.deadline for clock in clocks.running(task) if clock.type == MANUAL), None)


def set_by_hand(task: Task, deadline: datetime | None, now: datetime, policy: Policy) -> Task:
    if deadline == deadline_by_hand(task):
        return task
    kept = [clock for clock in task.clocks if clock.type != MANUAL]
    # Earlier dates matter only for what they fired: going back to one must not fire it again.
    earlier = [replace(c, dropped=True) for c in task.clocks if c.type == MANUAL and c.fired]
    if deadline is not None:
        clock = clocks.start_by_hand(deadline, now, policy)
        same = next((c for c in earlier if deadline in (c.first_deadline, c.deadline)), clock)
        kept.append(replace(clock, fired=same.fired))
        earlier = [c for c in earlier if c is not same]
    return replace(task, clocks=(*kept, *earlier))


def inherited(parent: Task) -> tuple[Clock, ...]:
    """A follow-up's share of its parent's clocks."""
    return tuple(
        replace(clock, deadline=clock.first_deadline, extensions=(), fired=())
        for clock in parent.clocks
        if clock.statutory
    )
