"""What a webhook is sent: a CloudEvent, signed as Standard Webhooks specifies."""

import hmac
from base64 import b64decode, b64encode
from collections.abc import Iterable
from datetime import datetime

import msgspec

from casework.store.log import Entry
from casework.webhooks.model import SECRET_PREFIX, Delivery


def cloud_event(entry: Entry, source: str) -> str:
    event = entry.event
    attributes = {
        "specversion": "1.0",
        "id": event.id,
        "source": source,
        "type": event.type,
        "subject": event.subject,
        "time": event.time,
        "datacontenttype": "application/json",
        "sequence": f"{entry.position:019}",  # the sequence extension compares as text
        "cursor": entry.cursor,
        "actorid": event.actor_id,
        "causationid": event.causation_id,
        "queueid": event.queue_id,
        "approvalid": event.approval_id,
        "subjectid": entry.task.subject_id if entry.task else None,
        "data": event.data,
    }
    return msgspec.json.encode(
        {name: value for name, value in attributes.items() if value is not None}
    ).decode()


def signed_headers(delivery: Delivery, secrets: Iterable[str], now: datetime) -> dict[str, str]:
    timestamp = str(int(now.timestamp()))
    content = f"{delivery.event_id}.{timestamp}.{delivery.body}".encode()
    keys = (b64decode(secret.removeprefix(SECRET_PREFIX)) for secret in secrets)
    signatures = (f"v1,{b64encode(hmac.digest(key, content, 'sha256')).decode()}" for key in keys)
    return {
        "content-type": "application/cloudevents+json; charset=utf-8",
        "user-agent": "Casework",
        "webhook-id": delivery.event_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(signatures),
    }
