"""A task's timers. They follow from its state, so none can outlive the reason for it."""

from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from casework.deadlines import clocks
from casework.deadlines.model import Clock, TimerName
from casework.tasks.model import Status, Task

WARNING, BREACH = TimerName.SLA_WARNING, TimerName.SLA_BREACH
APPROACHING, PASSED = TimerName.STATUTORY_DEADLINE_APPROACHING, TimerName.STATUTORY_DEADLINE_PASSED
_ORDER = {name: place for place, name in enumerate(TimerName)}


class Timer(NamedTuple):
    name: TimerName
    due_at: datetime
    clock: Clock | None = None
    deadline: datetime | None = None  # the date that a warning or breach is about


def timers(task: Task) -> list[Timer]:
    """Those still to come, in the order in which they will fire."""
    running = clocks.running(task)
    found = _timers(task, running, clocks.in_force(running))
    return sorted(found, key=lambda timer: (timer.due_at, _ORDER[timer.name]))


def _timers(task: Task, running: list[Clock], in_force: list[Clock]) -> list[Timer]:
    found: list[Timer] = []
    if not task.is_open:
        return found
    if task.creation_due_at and task.status in task.creation_from:
        found.append(Timer(TimerName.CREATION_DEADLINE, task.creation_due_at))
    if task.wait_due_at:
        on_client = task.status is Status.AWAITING_CLIENT
        name = TimerName.CLIENT_TIMEOUT if on_client else TimerName.VERIFICATION_TIMEOUT
        found.append(Timer(name, task.wait_due_at))
    for clock in running:
        paused = clocks.paused_since(task, clock)
        ticking = clock in in_force and (paused is None or clock.deadline <= paused)
        if ticking:
            found += _pair(clock, clock.deadline, WARNING, BREACH)
        if clock.statutory:
            # While the two dates agree, the SLA's own warning and breach speak for both.
            spoken_for = ticking and clock.deadline == clock.first_deadline and BREACH not in clock.fired
            if not spoken_for:
                found += _pair(clock, clock.first_deadline, APPROACHING, PASSED)
    return found


def _pair(clock: Clock, deadline: datetime, early: TimerName, late: TimerName) -> list[Timer]:
    if late in clock.fired:
        return []
    pair = [Timer(late, deadline, clock, deadline)]
    if clock.warning and early not in clock.fired:
        pair.append(Timer(early, clock.calendar.before(deadline, clock.warning), clock, deadline))
    return pair


def next_due(task: Task, now: datetime) -> Timer | None:
    """The timer to fire now. A warning is pointless once its deadline has passed."""
    for timer in timers(task):
        if timer.due_at > now:
            break
        if not (timer.name in (WARNING, APPROACHING) and timer.deadline and timer.deadline <= now):
            return timer
    return None


def spend(task: Task, timer: Timer) -> Task:
    """Mark a timer as fired. A wait's timer needs no mark: it ends the wait."""
    clock = timer.clock
    if clock is None:
        return replace(task, creation_due_at=None) if timer.name is TimerName.CREATION_DEADLINE else task
    fired = {*clock.fired, timer.name}
    if clock.statutory and timer.deadline == clock.first_deadline:
        fired.add(APPROACHING if timer.name in (WARNING, APPROACHING) else PASSED)
    return clocks.swap(task, clock, replace(clock, fired=tuple(sorted(fired))))


def dates(task: Task) -> tuple[datetime | None, datetime | None, datetime | None]:
    """The task's SLA deadline, statutory deadline and next timer."""
    running = clocks.running(task)
    in_force = clocks.in_force(running)
    return (
        min([clock.deadline for clock in in_force], default=None),
        min([clock.first_deadline for clock in running if clock.statutory], default=None),
        min([timer.due_at for timer in _timers(task, running, in_force)], default=None),
    )
