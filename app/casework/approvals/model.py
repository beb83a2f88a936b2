"""An approval as it is stored. Field names and defaults are part of the stored format."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct

from casework.deadlines.calendar import ClockKind
from casework.deadlines.durations import Duration


class ApprovalStatus(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    TIMED_OUT = "timed_out"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Strategy(StrEnum):
    ANY = "any"
    ALL = "all"
    QUORUM = "quorum"


class TimeoutBehavior(StrEnum):
    ESCALATE = "escalate"
    AUTO_APPROVE = "auto_approve"
    AUTO_REJECT = "auto_reject"
    TIME_OUT = "time_out"
    FAIL = "fail"


class Decision(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"


class Port(StrEnum):
    APPROVED = "approved"
    REJECTED = "rejected"
    TIMEOUT = "timeout"


PORTS = {Decision.APPROVE: Port.APPROVED, Decision.REJECT: Port.REJECTED}


class Actor(Struct, frozen=True, omit_defaults=True):
    """Exactly one of the three."""

    user: str | None = None
    group: str | None = None
    expression: str | None = None


class Step(Struct, frozen=True, omit_defaults=True):
    id: str
    approvers: tuple[Actor, ...]
    strategy: Strategy = Strategy.ANY
    quorum: int | None = None
    timeout: Duration | None = None
    timeout_behavior: TimeoutBehavior = TimeoutBehavior.FAIL
    clock: ClockKind = ClockKind.CALENDAR
    escalation_actor: Actor | None = None
    escalation_duration: Duration | None = None
    reminders: tuple[Duration, ...] = ()
    on_approved: str | None = None
    on_rejected: str | None = None
    on_timeout: str | None = None

    def after(self, port: Port) -> str | None:
        return {
            Port.APPROVED: self.on_approved,
            Port.REJECTED: self.on_rejected,
            Port.TIMEOUT: self.on_timeout,
        }[port]


class Seat(Struct, frozen=True, omit_defaults=True):
    task_id: str
    user_id: str | None = None  # for a group's seat, set once a member answers
    group: str | None = None
    decision: Decision | None = None


class Vote(Struct, frozen=True, omit_defaults=True):
    step_id: str
    decision: Decision
    time: datetime
    decided_by_id: str | None  # none when automatic, so that it cannot pass for a person's
    comment: str | None = None

    @property
    def is_automatic(self) -> bool:
        return self.decided_by_id is None


class Approval(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    requester_id: str
    steps: tuple[Step, ...]
    created_at: datetime
    description: str | None = None
    subject_type: str | None = None
    subject_id: str | None = None
    context: Any = None
    status: ApprovalStatus = ApprovalStatus.PENDING
    port: Port | None = None
    reason: str | None = None  # why it failed, timed out early or was cancelled
    finished_at: datetime | None = None
    decisions: tuple[Vote, ...] = ()
    task_ids: tuple[str, ...] = ()
    viewers: tuple[str, ...] = ()  # see tasks/visibility.py; it only grows

    # The current step.
    step_id: str = ""
    seats: tuple[Seat, ...] = ()
    is_escalated: bool = False
    expires_at: datetime | None = None
    remind_at: tuple[datetime, ...] = ()

    @property
    def step(self) -> Step:
        return next(step for step in self.steps if step.id == self.step_id)

    @property
    def waiting(self) -> list[Seat]:
        """The seats that have yet to answer."""
        return [place for place in self.seats if place.decision is None]

    @property
    def barred_ids(self) -> tuple[str, ...]:
        """Who can take no further seat on this step, an escalation's included."""
        votes = (vote for vote in self.decisions if vote.step_id == self.step_id)
        return (self.requester_id, *(vote.decided_by_id for vote in votes if vote.decided_by_id))

    @property
    def due_at(self) -> datetime | None:
        if self.status is not ApprovalStatus.PENDING:
            return None
        return self.remind_at[0] if self.remind_at else self.expires_at
