"""An SLA clock as it is stored on its task."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from casework.deadlines.calendar import Calendar, ClockKind
from casework.deadlines.durations import Duration

MANUAL = "manual"  # the type of the clock behind a deadline set by hand


class TimerName(StrEnum):
    """In the order in which timers due at the same instant fire."""

    SLA_WARNING = "sla_warning"
    SLA_BREACH = "sla_breach"
    STATUTORY_DEADLINE_APPROACHING = "statutory_deadline_approaching"
    STATUTORY_DEADLINE_PASSED = "statutory_deadline_passed"
    CREATION_DEADLINE = "creation_deadline"
    CLIENT_TIMEOUT = "client_timeout"
    VERIFICATION_TIMEOUT = "verification_timeout"


class Pause(Struct, frozen=True, gc=False):
    start: datetime
    end: datetime


class Extension(Struct, frozen=True, gc=False):
    time: datetime
    by: Duration
    actor_id: str
    reason: str


class Clock(Struct, frozen=True, omit_defaults=True, gc=False):
    """It carries its own terms, so a later policy cannot move it."""

    type: str
    started_at: datetime
    first_deadline: datetime  # before any pause or extension; the statutory date, where there is one
    deadline: datetime
    calendar: Calendar
    duration: Duration | None = None  # none when set by hand
    kind: ClockKind = ClockKind.CALENDAR
    statutory: bool = False
    when: str | None = None
    warning: Duration | None = None
    extensions: tuple[Extension, ...] = ()
    fired: tuple[TimerName, ...] = ()
    # A dropped clock is kept, so that coming back neither restarts it nor fires its timers again.
    dropped: bool = False
    removed: bool = False  # dropped on purpose: its condition does not bring it back

    @property
    def statutory_deadline(self) -> datetime | None:
        return self.first_deadline if self.statutory else None
