"""A webhook and its deliveries as they are stored."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

SECRET_PREFIX = "whsec_"


class Webhook(Struct, frozen=True, omit_defaults=True):
    id: str
    url: str
    types: tuple[str, ...]  # each in full, or ending in *
    created_at: datetime
    description: str | None = None
    key_id: str | None = None  # it is sent only what this API key may read
    is_paused: bool = False
    is_deleted: bool = False

    def wants(self, type_: str) -> bool:
        return any(
            type_.startswith(wanted[:-1]) if wanted.endswith("*") else type_ == wanted
            for wanted in self.types
        )


class SigningSecret(Struct, frozen=True, omit_defaults=True):
    """Kept apart from its webhook, so that it is in no command's result."""

    id: str
    secret: str
    old_secret: str | None = None
    old_expires_at: datetime | None = None

    def in_use(self, now: datetime) -> list[str]:
        overlaps = self.old_expires_at is not None and now < self.old_expires_at
        return [self.secret, self.old_secret] if overlaps and self.old_secret else [self.secret]


class DeliveryStatus(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Delivery(Struct, frozen=True, omit_defaults=True):
    """One event for one webhook. Its times go by the real clock, even in a sandbox."""

    webhook_id: str
    position: int  # the event's
    event_id: str
    type: str
    subject: str
    body: str
    status: DeliveryStatus = DeliveryStatus.PENDING
    # Of a subject's pending deliveries only one has a due time, which is what keeps them in order.
    # While it is being sent, this is when the sender's lease ends.
    due_at: datetime | None = None
    lease: str | None = None
    attempts: int = 0
    attempted_at: datetime | None = None
    response_status: int | None = None
    error: str | None = None


class Answer(Struct, frozen=True):
    """How one attempt went."""

    status: int | None
    error: str | None = None
    retry_after: float = 0


def subject_of(webhook_id: str) -> str:
    return f"webhook:{webhook_id}"
