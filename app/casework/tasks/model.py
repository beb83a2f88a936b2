"""A task as it is stored. Field names and defaults are part of the stored format."""

from datetime import UTC, datetime
from enum import StrEnum

from msgspec import Struct

from casework.deadlines.model import Clock, Pause


class Status(StrEnum):
    PENDING = "pending"
    IN_PROGRESS = "in_progress"
    COMPLETED = "completed"
    ESCALATED = "escalated"
    CANCELLED = "cancelled"
    AWAITING_CLIENT = "awaiting_client"
    AWAITING_VERIFICATION = "awaiting_verification"
    PENDING_REVIEW = "pending_review"


WAITING = frozenset({Status.AWAITING_CLIENT, Status.AWAITING_VERIFICATION})
FINISHED = frozenset({Status.COMPLETED, Status.CANCELLED})
OPEN = frozenset(Status) - FINISHED

# Task types with rules of their own.
REVIEW = "application_review"
DETERMINATION = "determination_approval"
APPROVAL = "approval"

EXPEDITED, NORMAL, LOW = 1, 3, 4
PRIORITIES = frozenset(range(EXPEDITED, LOW + 1))
_NEVER = datetime.max.replace(tzinfo=UTC)


def is_application(subject_type: str | None) -> bool:
    return subject_type is None or subject_type.lower() == "application"


class Task(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    name: str
    created_at: datetime
    updated_at: datetime
    version: int = 0
    status: Status = Status.PENDING
    description: str | None = None
    task_type: str | None = None
    subject_type: str | None = None
    subject_id: str | None = None
    program_type: str | None = None
    programs: tuple[str, ...] = ()  # the application's, else the program type; lower case
    parent_id: str | None = None
    is_expedited: bool = False
    priority: int = NORMAL
    queue_id: str | None = None
    assigned_to_id: str | None = None
    outcome: str | None = None
    completion_notes: str | None = None
    filed_at: datetime | None = None
    claimed_at: datetime | None = None  # the first claim
    completed_at: datetime | None = None
    escalated_at: datetime | None = None
    cancelled_at: datetime | None = None
    blocked_at: datetime | None = None

    # A person's choices, which outlast routing and prioritising.
    chosen_queue_id: str | None = None
    chosen_priority: int | None = None
    expedited_since_choice: bool = False
    sla_types: tuple[str, ...] = ()

    work_by_id: str | None = None  # whose work is in review
    barred_ids: tuple[str, ...] = ()  # who may not decide this determination or approval task
    has_determination: bool = False  # a review task whose subject has had a determination task
    opened_at: datetime | None = None  # the time of the inbound event that opened it

    clocks: tuple[Clock, ...] = ()
    pauses: tuple[Pause, ...] = ()
    creation_due_at: datetime | None = None
    creation_from: tuple[Status, ...] = (Status.PENDING,)
    wait_due_at: datetime | None = None
    # These three follow from the above, and are worked out again on every save.
    sla_deadline: datetime | None = None
    statutory_deadline: datetime | None = None
    due_at: datetime | None = None  # the next timer

    approval_id: str | None = None
    group: str | None = None  # the group an approval task is offered to
    is_escalated: bool = False
    expires_at: datetime | None = None

    @property
    def is_open(self) -> bool:
        return self.status in OPEN

    @property
    def finished_at(self) -> datetime | None:
        return self.completed_at or self.cancelled_at

    @property
    def next_deadline(self) -> datetime | None:
        """The date that urgency goes by."""
        return min(filter(None, (self.statutory_deadline, self.sla_deadline, self.expires_at)), default=None)

    @property
    def urgency(self) -> tuple[int, datetime, datetime, str]:
        """The least is the most urgent."""
        return self.priority, self.next_deadline or _NEVER, self.created_at, self.id

    @property
    def application_id(self) -> str | None:
        """The subject, unless it is something other than an application."""
        return self.subject_id if is_application(self.subject_type) and self.approval_id is None else None
