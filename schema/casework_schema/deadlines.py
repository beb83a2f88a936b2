"""SLAs, timers, and how each deadline came to be what it is."""

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, NamedTuple

import strawberry
from strawberry import ID

from casework.deadlines import clocks, timers
from casework.deadlines.calendar import ClockKind, ClosedDay
from casework.deadlines.durations import Duration, in_words
from casework.deadlines.model import Clock, Pause, TimerName
from casework.tasks.model import Task
from casework_schema.context import Info
from casework_schema.fields import argument, describe_enum, field, resolver


class AdjustmentKind(StrEnum):
    PAUSE = "pause"
    EXTENSION = "extension"


describe_enum(
    ClockKind,
    "ClockKind",
    "Which time a duration counts.",
    CALENDAR="All of it. Hours are elapsed time; days keep the local time of day.",
    BUSINESS="Only the policy's open hours. Days end at closing.",
)
describe_enum(
    clocks.SlaStatus,
    "SlaStatus",
    "How an SLA's pausable deadline stands.",
    ACTIVE="Running.",
    WARNING="Running, and its warning has fired.",
    PAUSED="Stopped while the task waits.",
    BREACHED="The deadline passed before the task finished.",
    COMPLETED="The task finished in time.",
)
describe_enum(
    TimerName,
    "TimerName",
    "What a timer does when it fires.",
    SLA_WARNING="Escalates the task before an SLA's deadline.",
    SLA_BREACH="Escalates the task at an SLA's deadline.",
    STATUTORY_DEADLINE_APPROACHING="Records that a statutory date is near.",
    STATUTORY_DEADLINE_PASSED="Records that a statutory date has passed.",
    CREATION_DEADLINE="Escalates a task that nobody has picked up.",
    CLIENT_TIMEOUT="Cancels a task whose client has not answered.",
    VERIFICATION_TIMEOUT="Resumes a task whose verification has not come.",
)
describe_enum(
    AdjustmentKind,
    "AdjustmentKind",
    "What moved a deadline.",
    PAUSE="The task waited.",
    EXTENSION="A supervisor extended it.",
)


@strawberry.type(description="Something that will happen to a task unless somebody acts first.")
class Timer:
    name: TimerName = field("What it does.")
    due_at: datetime = field("When.")

    @resolver("The SLA that it belongs to, if any.")
    @staticmethod
    def sla_type(root: timers.Timer) -> str | None:
        return root.clock.type if root.clock else None


@strawberry.type(description="One move of a pausable deadline.")
class Adjustment:
    kind: AdjustmentKind = field("What moved it.")
    start: datetime = field("When the wait began, or the extension was given.")
    end: datetime | None = field("When the wait ended.")
    by: Duration | None = field("The extension's length.")
    actor_id: ID | None = field("Who gave the extension.")
    reason: str | None = field("Why they gave it.")
    deadline_before: datetime = field("The deadline until then.")
    deadline_after: datetime = field("The deadline from then.")


def _adjustment(move: clocks.Move) -> Adjustment:
    cause = move.cause
    dates = {"deadline_before": move.before, "deadline_after": move.after}
    if isinstance(cause, Pause):
        kind = AdjustmentKind.PAUSE
        return Adjustment(
            kind=kind, start=cause.start, end=cause.end, by=None, actor_id=None, reason=None, **dates
        )
    kind, actor_id = AdjustmentKind.EXTENSION, ID(cause.actor_id)
    return Adjustment(
        kind=kind, start=cause.time, end=None, by=cause.by, actor_id=actor_id, reason=cause.reason, **dates
    )


@strawberry.type(description="A holiday or other closed date that a business clock did not count.")
class Holiday:
    name: str = field("What it is.")

    @resolver("The local date, as YYYY-MM-DD.")
    @staticmethod
    def date(root: ClosedDay) -> str:
        return date.isoformat(root.date)


class TaskClock(NamedTuple):
    task: Task
    terms: Clock

    def __getattr__(self, name: str) -> object:
        return getattr(self.terms, name)


@strawberry.type(
    description="One clock on a task. It keeps the terms it started with, whatever the policy says later."
)
class Sla:
    type: str = field("Its type in the policy, or `manual` for a deadline set by hand.")
    deadline: datetime = field("The pausable deadline. It moves when a wait ends.")
    statutory_deadline: datetime | None = field("The date in law, which no pause or extension moves.")
    started_at: datetime = field("When it started counting.")
    first_deadline: datetime = field("The deadline before any pause or extension.")
    duration: Duration | None = field("How long it allows; null when set by hand.")
    when: str | None = field("The policy's condition for it, in CEL.", name="condition")
    kind: ClockKind = field("Which time it counts.", name="clock")

    @resolver("How it stands.")
    @staticmethod
    def status(root: TaskClock, info: Info) -> clocks.SlaStatus:
        return clocks.status(root.task, root.terms, info.context.service.clock.now())

    @resolver("False while a deadline set by hand stands in for this one's pausable deadline.")
    @staticmethod
    def is_in_force(root: TaskClock) -> bool:
        return root.terms in clocks.in_force(clocks.running(root.task))

    @resolver("The time zone that it counts days in.")
    @staticmethod
    def timezone(root: TaskClock) -> str:
        return root.terms.calendar.timezone

    @resolver("The rule, in plain words.")
    @staticmethod
    def rule(root: TaskClock) -> str:
        clock = root.terms
        if clock.duration is None:
            return "Set by hand. It pauses while the task waits."
        length = f"{in_words(clock.duration)} of {clock.kind} time"
        law = " The statutory date never pauses." if clock.statutory else ""
        return f"{length} from its start, in {clock.calendar.timezone}. It pauses while the task waits.{law}"

    @resolver("When the present wait began, if the task is waiting.")
    @staticmethod
    def paused_since(root: TaskClock) -> datetime | None:
        return clocks.paused_since(root.task, root.terms)

    @resolver("Each pause and extension that has moved the deadline, in order.")
    @staticmethod
    def adjustments(root: TaskClock) -> list[Adjustment]:
        return [_adjustment(move) for move in clocks.moves(root.terms, root.task.pauses)]

    @resolver("The holidays and closed dates that it skips. The calendar clock skips none.", list[Holiday])
    @staticmethod
    def holidays_skipped(root: TaskClock) -> list[ClosedDay]:
        clock = root.terms
        return (
            clock.calendar.closed_days(clock.started_at, clock.deadline)
            if clock.kind is ClockKind.BUSINESS
            else []
        )

    @resolver("Its timers still to come, earliest first.", list[Timer])
    @staticmethod
    def timers(root: TaskClock) -> list[timers.Timer]:
        return [timer for timer in timers.timers(root.task) if timer.clock is root.terms]


@strawberry.type
class Query:
    @resolver("When something would be due under the present policy's calendar.")
    @staticmethod
    def deadline_preview(
        info: Info,
        start: Annotated[datetime, argument("When it starts.")],
        duration: Annotated[Duration, argument("How long it has.")],
        clock: Annotated[ClockKind, argument("Which time counts.")],
    ) -> datetime:
        return info.context.service.policy.calendar.add(start, duration, clock)
