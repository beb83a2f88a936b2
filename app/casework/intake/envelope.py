"""Reading a CloudEvent in its JSON form."""

from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

from msgspec import Struct

from casework.checks import LONG, SHORT, optional_id, required_text
from casework.errors import Refusal, invalid
from casework.instants import parse_instant
from casework.policy import Policy

MAX_PROGRAMS = 50


class Envelope(Struct, frozen=True):
    id: str
    source: str
    type: str
    subject: str | None
    time: datetime | None
    data: Any

    def field(self, name: str) -> Any:
        if self.data is None:
            return None
        if not isinstance(self.data, dict):
            raise invalid("data", "data must be an object or null.")
        return self.data.get(name)

    def programs(self) -> tuple[str, ...]:
        programs = self.field("programs")
        if programs is None:
            return ()
        if not isinstance(programs, list) or len(programs) > MAX_PROGRAMS:
            raise invalid(
                "data.programs", f"data.programs must be a list of up to {MAX_PROGRAMS} program codes."
            )
        return tuple(dict.fromkeys(_text("data.programs", code).strip().lower() for code in programs))

    def date(self, name: str, policy: Policy) -> datetime | None:
        """An instant, or a plain date: filing systems often know no more than the day."""
        value = self.field(name)
        if value is None:
            return None
        field = f"data.{name}"
        text = _text(field, value)
        with suppress(ValueError, OverflowError):
            text = (
                datetime.combine(date.fromisoformat(text), time(), policy.calendar.zone)
                .astimezone(UTC)
                .isoformat()
            )
        return parse_instant(text, field)


def read_envelope(event: Any) -> Envelope:
    if not isinstance(event, dict):
        raise invalid("event", "An event must be a JSON object.")
    if event.get("specversion") != "1.0":
        raise invalid("specversion", 'specversion must be "1.0".')
    if event.get("data_base64") is not None and event.get("data") is None:
        data: Any = event["data_base64"]  # not an object, so refused by any type that needs to read it
    else:
        data = event.get("data")
    subject, sent = event.get("subject"), event.get("time")
    if subject is not None:
        optional_id("subject", _text("subject", subject))
    return Envelope(
        _text("id", event.get("id")),
        _text("source", event.get("source"), LONG),
        _text("type", event.get("type")),
        subject,
        None if sent is None else parse_instant(_text("time", sent), "time"),
        data,
    )


def _text(field: str, value: object, limit: int = SHORT) -> str:
    if not isinstance(value, str):
        raise _not_text(field, value)
    return required_text(field, value, limit)


def _not_text(field: str, value: object) -> Refusal:
    return invalid(field, f"{field} is missing." if value is None else f"{field} must be a string.")
