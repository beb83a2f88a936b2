"""Receiving an event from another system."""

from contextlib import suppress
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from msgspec.structs import replace

from casework.auth.callers import Caller, Role
from casework.change import Change, Command, Needs
from casework.errors import Refusal, forbidden, invalid
from casework.intake.effects import EFFECTS
from casework.intake.envelope import Envelope, read_envelope
from casework.intake.model import Application, Disposition, Receipt
from casework.policy import Policy

_WRONG_YEAR = timedelta(days=360)


class PublishEvent(Command, frozen=True, kw_only=True):
    returns = Receipt
    event: Any

    def declare(self, needs: Needs, actor: Caller) -> None:
        with suppress(Refusal):  # `decide` reports it
            envelope = read_envelope(self.event)
            needs.records.add((Receipt, _receipt_id(envelope)))
            if envelope.subject is not None:
                needs.subjects.add(envelope.subject)

    def decide(self, change: Change) -> Receipt:
        publisher = change.actor
        abilities = publisher.abilities
        if not (publisher.is_system or (abilities and abilities.publish_types)):
            raise forbidden("Only system, or a key that may publish, can publish events.")
        event = read_envelope(self.event)
        type_ = _without_prefix(event.type, change.policy)
        if abilities:
            if type_ not in abilities.publish_types and event.type not in abilities.publish_types:
                raise forbidden("This key may not publish events of that type.", "type")
            if event.source not in abilities.publish_sources:
                raise forbidden("This key may not publish events from that source.", "source")

        receipt_id = _receipt_id(event)
        if first := change.get(Receipt, receipt_id):
            return replace(
                first, disposition=Disposition.DUPLICATE, reason="This event was already received."
            )
        if effect := EFFECTS.get(type_):
            if event.subject is None:
                raise invalid("subject", "subject must be the application's id.")
            change.actor = Caller(publisher.id, frozenset({Role.SYSTEM}))
            change.cause = event.id
            application = change.get(Application, event.subject) or Application(event.subject)
            ignored = effect(change, application, event, _time_of(event, change.now))
        else:
            ignored = "Casework does not act on events of this type."
        disposition = Disposition.IGNORED if ignored else Disposition.APPLIED
        reason = ignored or ("Tasks were changed." if change.events else "Noted; no open task was affected.")
        return change.put(Receipt(receipt_id, change.now, publisher.id, disposition, reason, self.event))


def _time_of(event: Envelope, now: datetime) -> datetime:
    """A closing with a mistyped year would otherwise outrank, and so lose, every later submission."""
    return now if event.time is None or event.time > now + _WRONG_YEAR else event.time


def _receipt_id(event: Envelope) -> str:
    return sha256(f"{event.source}\0{event.id}".encode()).hexdigest()


def _without_prefix(type_: str, policy: Policy) -> str:
    for prefix in policy.event_prefixes:
        if (bare := type_.removeprefix(prefix).removeprefix(".")) in EFFECTS:
            return bare
    return type_
