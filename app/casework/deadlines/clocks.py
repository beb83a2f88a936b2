"""Starting, moving and reading SLA clocks."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from msgspec.structs import replace

from casework.deadlines.calendar import Calendar, ClockKind
from casework.deadlines.durations import Duration, is_whole_days, nominal, parts
from casework.deadlines.model import MANUAL, Clock, Extension, Pause, TimerName
from casework.policy import Policy
from casework.tasks.model import WAITING, Task


class SlaStatus(StrEnum):
    ACTIVE = "active"
    WARNING = "warning"
    PAUSED = "paused"
    BREACHED = "breached"
    COMPLETED = "completed"


class Move(NamedTuple):
    cause: Pause | Extension
    before: datetime
    after: datetime


def start(sla_type: str, started_at: datetime, pauses: tuple[Pause, ...], policy: Policy) -> Clock:
    terms = policy.slas[sla_type]
    calendar = policy.calendar.for_clock(terms.clock)
    deadline = _first_deadline(calendar, started_at, terms.duration, terms.clock, terms.statutory)
    warning = policy.timers.sla_warning.before
    clock = Clock(
        sla_type,
        started_at,
        deadline,
        deadline,
        calendar,
        terms.duration,
        terms.clock,
        terms.statutory,
        terms.when,
        warning if nominal(terms.duration) > nominal(warning) else None,
    )
    return recount(clock, pauses) if pauses else clock


def start_by_hand(deadline: datetime, now: datetime, policy: Policy) -> Clock:
    calendar = policy.calendar.for_clock(ClockKind.CALENDAR)
    return Clock(MANUAL, now, deadline, deadline, calendar, warning=policy.timers.sla_warning.before)


def start_earlier(clock: Clock, started_at: datetime, pauses: tuple[Pause, ...]) -> Clock:
    """News of an earlier filing brings a deadline forward. Nothing restarts one later."""
    if clock.duration is None or started_at >= clock.started_at:
        return clock
    deadline = _first_deadline(clock.calendar, started_at, clock.duration, clock.kind, clock.statutory)
    return recount(replace(clock, started_at=started_at, first_deadline=deadline), pauses)


def _first_deadline(
    calendar: Calendar, started_at: datetime, duration: Duration, kind: ClockKind, statutory: bool
) -> datetime:
    deadline = calendar.add(started_at, duration, kind)
    counts_days = statutory and kind is ClockKind.CALENDAR and is_whole_days(duration)
    return calendar.end_of_day(deadline) if counts_days else deadline


def moves(clock: Clock, pauses: tuple[Pause, ...]) -> Iterator[Move]:
    """Each step from the first deadline to the present one."""
    deadline = clock.first_deadline
    causes: list[Pause | Extension] = [*pauses, *clock.extensions]
    for cause in sorted(causes, key=lambda cause: cause.end if isinstance(cause, Pause) else cause.time):
        if isinstance(cause, Extension):
            moved = _extended(clock, deadline, cause.by)
        else:
            paused_from = max(cause.start, clock.started_at)
            paused = clock.calendar.between(paused_from, cause.end, clock.kind)
            # Waiting cannot rescue a deadline that had already passed.
            if not paused or paused_from >= deadline:
                continue
            moved = clock.calendar.shift(deadline, paused, clock.kind)
        yield Move(cause, deadline, moved)
        deadline = moved


def _extended(clock: Clock, deadline: datetime, by: Duration) -> datetime:
    if clock.kind is ClockKind.BUSINESS and parts(by).time != nominal(by):
        deadline -= timedelta.resolution  # Closing at 24:00 belongs to the day that it ends.
    return clock.calendar.add(deadline, by, clock.kind)


def recount(clock: Clock, pauses: tuple[Pause, ...]) -> Clock:
    steps = list(moves(clock, pauses))
    return replace(clock, deadline=steps[-1].after if steps else clock.first_deadline)


def running(task: Task) -> list[Clock]:
    return [clock for clock in task.clocks if not clock.dropped]


def in_force(clocks: list[Clock]) -> list[Clock]:
    """Of the running clocks, those whose pausable deadline counts."""
    return [clock for clock in clocks if clock.type == MANUAL] or clocks


def paused_since(task: Task, clock: Clock) -> datetime | None:
    if task.status not in WAITING or task.blocked_at is None:
        return None
    return max(task.blocked_at, clock.started_at)


def status(task: Task, clock: Clock, now: datetime) -> SlaStatus:
    paused = paused_since(task, clock)
    counted_to = task.finished_at or paused or now
    is_late = counted_to > clock.deadline and clock in in_force(running(task))
    if is_late or TimerName.SLA_BREACH in clock.fired:
        return SlaStatus.BREACHED
    if not task.is_open:
        return SlaStatus.COMPLETED
    if paused:
        return SlaStatus.PAUSED
    return SlaStatus.WARNING if TimerName.SLA_WARNING in clock.fired else SlaStatus.ACTIVE


def is_breached(task: Task) -> bool:
    """As of the task's last change. A breach timer is such a change."""
    return any(status(task, clock, task.updated_at) is SlaStatus.BREACHED for clock in running(task))


def swap(task: Task, old: Clock, new: Clock) -> Task:
    return replace(task, clocks=tuple(new if clock is old else clock for clock in task.clocks))
