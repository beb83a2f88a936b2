"""One entry of the event log."""

from datetime import datetime
from typing import Any

from msgspec import Struct

TASK = "workflow.task."
APPROVAL = "workflow.approval."


class Event(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    type: str
    time: datetime
    subject: str
    actor_id: str
    policy_id: str
    data: dict[str, Any]
    causation_id: str | None = None
    approval_id: str | None = None
    # Where the task is and, if it moved, where it was: live lists on both sides must hear of it.
    queue_id: str | None = None
    assigned_to_id: str | None = None
    group: str | None = None
    old_queue_id: str | None = None
    old_assigned_to_id: str | None = None
    old_group: str | None = None
