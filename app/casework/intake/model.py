"""What is kept of inbound events: each one's receipt, and what they add up to for an application."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct


class Disposition(StrEnum):
    APPLIED = "applied"
    DUPLICATE = "duplicate"
    IGNORED = "ignored"


class Receipt(Struct, frozen=True):
    id: str  # a digest of the event's source and id
    received_at: datetime
    publisher_id: str
    disposition: Disposition
    reason: str
    event: dict[str, Any]


class Application(Struct, frozen=True, omit_defaults=True):
    """Brokers reorder, so each kind of event leaves the time of the latest one seen."""

    id: str
    programs: tuple[str, ...] = ()
    data: dict[str, Any] = {}
    filed_at: datetime | None = None
    discovered_at: datetime | None = None
    submitted_at: datetime | None = None
    expedited_at: datetime | None = None
    approval_needed_at: datetime | None = None
    rejected_at: datetime | None = None
    ended_at: datetime | None = None  # closed or withdrawn

    def ended_after(self, time: datetime) -> bool:
        return self.ended_at is not None and self.ended_at > time

    def rejected_after(self, time: datetime) -> bool:
        return self.rejected_at is not None and self.rejected_at > time

    @property
    def is_live(self) -> bool:
        return self.submitted_at is not None and not self.ended_after(self.submitted_at)

    @property
    def is_expedited(self) -> bool:
        """An application that has ended does not pass this on to a later one with the same id."""
        return self.expedited_at is not None and not self.ended_after(self.expedited_at)
